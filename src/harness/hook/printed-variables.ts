// What a one-liner in another language would print of the environment.
import type { Leak } from "../../model/shell/hook-finding.js";
import { listVariables } from "./environment.js";
import type { Invocation } from "./program.js";
import { rearranged } from "./value.js";

export const PRINT_CALL = /\b(p?print|puts|pp? |console\.\w+|stdout|echo|say|var_dump)/;
/** The environment in each language, and the name of a variable if one follows. */
const ENVIRONMENT =
  /(?:(?:process|Bun|Deno)\.env\b|(?:os\.)?\b(?:environ|getenv)\b|[$%]?\b_?ENV(?:IRON)?\b|\$_SERVER)(?:(?:\.get|\.fetch)?[[({]\s*["']([^"']+)["']\s*[\])}]?|\.([A-Z]\w*|\w+_[a-z]{2,}\b(?!\())|\{(\w+)\})?/g;
/** With one of these before or after it, only names, a size or a truth value is printed, or it is a word in a sentence. */
const HARMLESS_BEFORE =
  /(?:\b(?:keys|len|length|Boolean|bool|sorted|list)[( ]|!|\btypeof |["'] (?:not )?in )\s*$/;
const HARMLESS_AFTER =
  /^\s*(?:\??\.(?:keys|length|size|key\?)|\| ?keys|\?[^?.]|[=!]==?|(?!for|if|or|and|unless)[a-z]{2}|&&)/;

/** The secrets that code would print from the environment. */
export function printedVariables(call: Invocation, code: string): Leak[] {
  const isUnpacked = /\{ ?env ?\} ?(= ?|from )(require\()?\W?(node:)?process/.test(code);
  const spelledOut = isUnpacked ? code.replace(/(?<!\.)\benv\b/g, "process.env") : code;
  const statements = spelledOut.split(/[;\n]/);
  const printed = statements
    .map((each) => each.slice(PRINT_CALL.exec(each)?.index ?? each.length))
    .join(";");
  const mentions = statements.flatMap((statement) => [...statement.matchAll(ENVIRONMENT)]);
  const leaks = mentions
    .filter((mention) => isPrinted(mention, printed))
    .flatMap(([, quoted, dotted, braced]) => {
      const name = quoted ?? dotted ?? braced;
      const value =
        name === undefined ? listVariables(call) : call.shell.variable(name, call.scope);
      return value?.leaks ?? [];
    });
  return rearranged(leaks);
}

/** `printed` is all the code that follows a print call. */
function isPrinted({ 0: mention, index, input }: RegExpExecArray, printed: string): boolean {
  const before = input.slice(Math.max(0, index - 500), index);
  const after = input.slice(index + mention.length);
  if (HARMLESS_AFTER.test(after)) return false;
  const isLoopedOver = /entries\($|values\($/.test(before) || /^\.(items|values|each)/.test(after);
  if (isLoopedOver) return true;
  if (HARMLESS_BEFORE.test(before)) return false;
  if (PRINT_CALL.test(before)) return true;
  const [, alias] = /(\w+) ?= ?(?:dict\()?$/.exec(before.slice(-80)) ?? [];
  return alias !== undefined && new RegExp(`\\b${alias}\\b(?![.[])`).test(printed);
}
