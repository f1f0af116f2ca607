// What a one-liner in another language would print of the environment.
import type { Leak } from "../../model/shell/hook-finding.js";
import { listVariables } from "./environment.js";
import type { Invocation } from "./program.js";
import { rearranged } from "./value.js";

export const PRINT_CALL = /\b(p?print|puts|pp? |console\.\w+|stdout|echo|say|var_dump)/;
/** The environment in each language, and the name of a variable if one follows. */
const ENVIRONMENT =
  /(?:(?:process|Bun|Deno)\.env\b|(?:os\.)?\b(?:environ|getenv)\b|[$%]?\b_?ENV(?:IRON)?\b|\$_SERVER)(?:(?:\.get|\.fetch)?[[({]\s*["']([^"']+)["']\s*[\])}]?|\.([A-Z]\w*|\w+_[a-z]{2,}\b(?!\())|\{(\w+)\})?/g;
/** Around a mention of it, these take only names, a size or a truth from it, or make it part of a sentence. */
const HARMLESS_BEFORE =
  /(?:\b(?:keys|len|length|Boolean|bool|sorted|list)[( ]|!|\btypeof |["'] (?:not )?in )\s*$/;
const HARMLESS_AFTER =
  /^\s*(?:\??\.(?:keys|length|size|key\?)|\| ?keys|\?[^?.]|[=!]==?|(?!for|if|or|and|unless)[a-z]{2}|&&)/;

/** The secrets that code would print from the environment. */
export function printedVariables(call: Invocation, code: string): Leak[] {
  const isUnpacked = /\{ ?env ?\} ?(= ?|from )(require\()?\W?(node:)?process/.test(code);
  const statements = (isUnpacked ? code.replace(/(?<!\.)\benv\b/g, "process.env") : code).split(
    /[;\n]/,
  );
  const printed = statements
    .map((each) => each.slice(PRINT_CALL.exec(each)?.index ?? each.length))
    .join(";");
  const leaks = statements.flatMap((statement) =>
    [...statement.matchAll(ENVIRONMENT)].flatMap(
      ({ 0: mention, 1: quoted, 2: dotted, 3: braced, index }) => {
        const before = statement.slice(Math.max(0, index - 500), index);
        const after = statement.slice(index + mention.length);
        const [, alias] = /(\w+) ?= ?(?:dict\()?$/.exec(before.slice(-80)) ?? [];
        const isWalked =
          /entries\($|values\($/.test(before) || /^\.(items|values|each)/.test(after);
        const isPrinted =
          PRINT_CALL.test(before) ||
          isWalked ||
          (alias && new RegExp(`\\b${alias}\\b(?![.[])`).test(printed));
        if (!isPrinted || (!isWalked && HARMLESS_BEFORE.test(before)) || HARMLESS_AFTER.test(after))
          return [];
        const name = quoted ?? dotted ?? braced;
        return (
          (name === undefined ? listVariables(call) : call.shell.variable(name, call.scope))
            ?.leaks ?? []
        );
      },
    ),
  );
  return rearranged(leaks);
}
