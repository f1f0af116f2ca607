// Only plain one-liners are recognised: code that prints, and names a guarded file or the environment.
import { withDotenv } from "./environment.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { PRINT_CALL, printedVariables } from "./printed-variables.js";
import { leaksRead } from "./printers.js";
import { type Program, programTable, subshell } from "./program.js";
import { concat, plain, rearranged, unknown } from "./value.js";
import { otherProgram } from "./wrappers.js";

const CODE_OPTIONS = "c e E p r eval print";
const READ_CALL =
  /\b(?:open|Path|readFileSync|readFile|read|file_get_contents|dotenv_values|require)\(\s*(?:[\w.]+\(\s*)?["'`]([^"'`]+)/g;
const PRINTED_DOTENV =
  /(?:print|log)\(\s*(?:require\(.dotenv.\)\.config|(?:dotenv\.)?dotenv_values)\(\)/;

const interpreter: Program = (call) => {
  const args =
    call.program === "deno"
      ? call.args.map((arg) => (arg.text === "eval" ? plain("-e") : arg))
      : call.args;
  const { operands, values, has } = readLeadingOptions(
    args,
    `${CODE_OPTIONS} env-file require import`,
  );
  const [script, ...rest] = operands;
  if (script && /(^|\/)warden(\.js)?$/.test(script.text))
    return call.shell.command([plain("warden"), ...rest], call.scope, call.stdin);
  if (script?.text === "json.tool") return unknown(leaksRead(call, rest));
  // `node -pe CODE` reads as -p with the value "e".
  const written = concat(
    [...values(`${CODE_OPTIONS} require import`), ...(has("p") ? operands : []), call.stdin],
    " ",
  ).text;
  const code = has("p print") ? written.replace(/([^;]*);?\s*$/, "print($1") : written;
  if (!PRINT_CALL.test(code)) return otherProgram(call);
  const files = [...code.matchAll(READ_CALL)].map(([, path = ""]) => plain(path));
  if (PRINTED_DOTENV.test(code)) files.push(plain(".env"));
  const named = values("env-file env-file-if-exists");
  const loads = named.length > 0 || call.program === "bun" || /dotenv|loadEnvFile/.test(code);
  const scope = loads ? withDotenv(call, named) : subshell(call.scope);
  return unknown([
    ...rearranged([...call.stdin.leaks, ...leaksRead(call, files)]),
    ...printedVariables({ ...call, scope }, code),
  ]);
};

export const INTERPRETERS = programTable({
  "node python php bun deno tsx": interpreter,
  // With -n or -p they go through their files as sed does.
  "perl ruby"(call) {
    const { operands, has } = readOptions(call.args, "e E i I M r");
    if (!has("n p")) return interpreter(call);
    return unknown(has("i") ? [] : rearranged(leaksRead(call, operands)));
  },
});
