// Only the plainest one-liners are recognised: code that prints, and names a guarded file or the token.
import { STORE_TOKEN } from "./environment.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { leaksRead } from "./printers.js";
import { type Program, programTable } from "./program.js";
import { concat, plain, unknown } from "./value.js";
import { otherProgram } from "./wrappers.js";

const CODE_OPTIONS = "c e E p r eval print";
const PRINT_CALL = /\b(print|puts|console\.\w+|stdout|echo|say)/;
const READ_CALL =
  /\b(?:open|Path|readFileSync|readFile|read|file_get_contents|dotenv_values)\(\s*(?:[\w.]+\(\s*)?["'`]([^"'`]+)/g;
const PRINTED_DOTENV = /(?:print|log)\(\s*(?:require\(.dotenv.\)\.config|(?:dotenv\.)?dotenv_values)\(\)/;
const PRINTED_TOKEN =
  /(?:print|puts|log|write)[( ]\s*(?:\w+\.)*(?:env|environ|getenv|get|ENV)\W{1,2}(BAO|VAULT)_TOKEN\b/;

const interpreter: Program = (call) => {
  const { operands, values, has } = readLeadingOptions(call.args, CODE_OPTIONS);
  const [script, ...args] = operands;
  if (script && /(^|\/)warden(\.js)?$/.test(script.text))
    return call.shell.command([plain("warden"), ...args], call.scope, call.stdin);
  if (script?.text === "json.tool") return unknown(leaksRead(call, args));
  const written = concat([...values(CODE_OPTIONS), call.stdin], "\n").text;
  const code = has("p print") ? `print(${written}` : written;
  if (!PRINT_CALL.test(code)) return otherProgram(call);
  const home = call.shell.variable("HOME", call.scope)?.text ?? "";
  const files = [...code.matchAll(READ_CALL)].map(([, path = ""]) => plain(path.replace(/^~/, () => home)));
  if (PRINTED_DOTENV.test(code)) files.push(plain(".env"));
  const token = PRINTED_TOKEN.test(code) ? [STORE_TOKEN] : [];
  return unknown([...call.stdin.leaks, ...leaksRead(call, files), ...token]);
};

export const INTERPRETERS = programTable({
  "node python php bun": interpreter,
  // With -n or -p they go through their files as sed does.
  "perl ruby"(call) {
    const { operands, has } = readOptions(call.args, "e E i I M r");
    if (!has("n p")) return interpreter(call);
    return unknown(has("i") ? [] : leaksRead(call, operands));
  },
});
