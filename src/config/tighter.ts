// What holds where the system's file and the user's both have a section.
import type { CollapseRule } from "../model/change.js";
import { shellWord } from "../text/text.js";
import type { Config } from "./config.js";

type Sections = Required<Config>;
type Joins = {
  [Name in keyof Sections]: (system: Sections[Name], own: Sections[Name]) => Sections[Name];
};

/** What `collapseRuleFor` assumes where no rule says otherwise. */
const USUAL_GUARD = { ratio: 0.2, minimum: 16, exempt: false };

const JOINS: Joins = {
  budget: Math.min,
  guards: (system, own) =>
    [...new Set([...system, ...own].map(prefixOf))].map((prefix) => ({
      ...tighterGuard(guardAt(prefix, system), guardAt(prefix, own)),
      prefix,
    })),
  // Each gets the notice, whether the other fails or hangs.
  notify: (system, own) => `notice=$(cat); ${withNotice(system)} & ${withNotice(own)} & wait`,
  novelty: (system, own) => ({
    overlap: lower(system.overlap, own.overlap),
    duplicate: lower(system.duplicate, own.duplicate),
    // An endpoint of the user's could give any score.
    embeddings: system.embeddings,
  }),
};

export function tighter<Name extends keyof Sections>(
  name: Name,
  system: Config[Name],
  own: Config[Name],
): Config[Name] {
  return JOINS[name](system as Sections[Name], own as Sections[Name]);
}

const prefixOf = ({ prefix = "" }: CollapseRule): string => prefix.replace(/^\//, "");

/** What the rules say of the secrets under a prefix, or undefined if none covers them. */
function guardAt(prefix: string, rules: readonly CollapseRule[]): CollapseRule | undefined {
  const covering = rules
    .filter((rule) => prefix.startsWith(prefixOf(rule)))
    .sort((a, b) => prefixOf(a).length - prefixOf(b).length);
  return covering.length > 0 ? (Object.assign({}, ...covering) as CollapseRule) : undefined;
}

/** A system rule also holds the keys that it leaves out, since any one of them can undo the others. */
function tighterGuard(system: CollapseRule | undefined, own: CollapseRule = {}): CollapseRule {
  if (!system) return own;
  const { ratio, minimum, exempt } = { ...USUAL_GUARD, ...system };
  return {
    ratio: Math.max(ratio, own.ratio ?? ratio),
    minimum: Math.min(minimum, own.minimum ?? minimum),
    exempt: exempt && own.exempt !== false,
  };
}

function withNotice(command: Sections["notify"]): string {
  const words = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  return `printf '%s\\n' "$notice" | ${words.map(shellWord).join(" ")}`;
}

function lower(system: number | undefined, own: number | undefined): number | undefined {
  return system === undefined ? own : Math.min(system, own ?? system);
}
