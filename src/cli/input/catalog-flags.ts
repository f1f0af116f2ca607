import { usageError } from "../../model/errors.js";
import type { YamlMapping } from "../../yaml/render.js";

type Texts =
  | "title"
  | "owner"
  | "risk"
  | "mount"
  | "path"
  | "engine"
  | "writes"
  | "route"
  | "interimOwner"
  | "interimUntil";
type Lists = "keywords" | "keyword" | "env" | "files" | "public" | "commands" | "agents";

/** The options of `catalog add`. */
export type AddFlags = { id: string; draft?: boolean; force?: boolean } & Partial<
  Record<Texts, string> & Record<Lists, string[]>
>;

/** A list may be given as several words, by repeating its flag, or with commas. */
export function listOf(words: readonly string[] | undefined): string[] | undefined {
  return words?.flatMap((word) => word.split(",").map((item) => item.trim())).filter(Boolean);
}

function variables(flag: string, pairs: readonly string[] | undefined): YamlMapping | undefined {
  const entries = listOf(pairs)?.map((pair) => /^([^=]+)=(.+)$/s.exec(pair)?.slice(1) ?? []);
  if (!entries) return undefined;
  if (entries.some((entry) => entry.length === 0)) {
    const hint = `write it as ${flag} NPM_TOKEN=token: the field's name, never its value`;
    throw usageError(`${flag} takes VARIABLE=field`, hint);
  }
  const byName = Object.fromEntries(entries) as Record<string, string>;
  if (Object.keys(byName).length === entries.length) return byName;
  throw usageError(`${flag} names a variable twice`, "give each variable one field");
}

export function entryFromFlags(flags: AddFlags): YamlMapping {
  const { id, title, owner, risk, engine, mount, path, writes, route, interimOwner, interimUntil } =
    flags;
  if ((interimOwner === undefined) !== (interimUntil === undefined)) {
    throw usageError("--interim-owner and --interim-until go together", "give both");
  }
  return {
    id,
    title,
    keywords: listOf(
      flags.keyword ? [...(flags.keywords ?? []), ...flags.keyword] : flags.keywords,
    ),
    owner,
    risk: risk?.toLowerCase() ?? (route === undefined ? "high" : undefined),
    engine,
    mount,
    path,
    env: variables("--env", flags.env),
    files: variables("--files", flags.files),
    public: listOf(flags.public),
    commands: listOf(flags.commands),
    agents: listOf(flags.agents),
    writes,
    route,
    interim: interimOwner === undefined ? undefined : { owner: interimOwner, until: interimUntil },
    status: flags.draft ? "draft" : undefined,
  };
}
