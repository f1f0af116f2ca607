// Programs that print what they are given. Any other may take a secret file: that is what `--out` is for.
import { basename, join } from "node:path";
import type { Leak } from "../../model/hook-finding.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { printedVariables } from "./printed-variables.js";
import { type Invocation, type Program, programTable } from "./program.js";
import { afterCut, concat, leaksOf, NOTHING, plain, rearranged, unknown, type Value } from "./value.js";

/** Writing to one of these prints. */
export const OUTPUT_DEVICE = /^\/dev\/(std|tty|fd\/)/;

/** The secrets that a program would read from these files, or from stdin when there are none. */
export function leaksRead(call: Invocation, files: readonly Value[]): Leak[] {
  const { shell, scope, stdin } = call;
  if (files.length === 0) return [...stdin.leaks];
  return files.flatMap((file) =>
    /^(-|\/dev\/stdin)$/.test(file.text) ? stdin.leaks : shell.read(file, scope),
  );
}

/** Which operands are option values is not known, so stdin counts as read too. */
const printsFiles: Program = (call) => {
  const { operands } = readOptions(call.args);
  return operands.length === 0 ? call.stdin : unknown([...call.stdin.leaks, ...leaksRead(call, operands)]);
};

/** Scripts of sed and awk that print nothing after a line's first `=`. */
const NAMES_ONLY = /^s([/|#])=\.[*+]\$?\1[^&\\/|#]*\1g?$|^-F= [^{}]*\{ ?print \$1 ?("[^"]*" ?)?\}$/;

/** Prints files, after a script that is the first operand unless an option gave it. */
function printsByScript(takeValues: string, scriptOptions: string, inPlace = ""): Program {
  return (call) => {
    const { operands, has, values } = readOptions(call.args, `${takeValues} ${scriptOptions}`);
    if (inPlace && has(inPlace)) return NOTHING;
    const script = has(scriptOptions) ? values(scriptOptions) : operands.splice(0, 1);
    const separator = values("F").map(({ text }) => plain(`-F${text}`));
    const leaks = leaksRead(call, operands);
    const code = concat([...separator, ...script], " ").text;
    if (code.includes("ENVIRON")) leaks.push(...printedVariables(call, code));
    return unknown(NAMES_ONLY.test(code) ? afterCut(leaks) : rearranged(leaks));
  };
}

export const PRINTERS = programTable({
  "cat tac bat batcat head tail less more most sort uniq shuf view vi vim nano strings": printsFiles,
  "nl pr fold fmt rev column paste join comm expand diff sdiff colordiff xxd od hexdump hd base32 base64 basenc iconv gzip gunzip zcat envsubst pv ts":
    (call) => {
      const output = printsFiles(call);
      return { ...output, leaks: rearranged(output.leaks) };
    },
  // Splitting an environment at its zero bytes gives its lines.
  tr: ({ args, stdin }) =>
    unknown(/^\\0+$/.test(args[0]?.text ?? "") ? stdin.leaks : rearranged(stdin.leaks)),
  tee({ args, shell, scope, stdin }) {
    for (const file of readOptions(args).operands)
      if (OUTPUT_DEVICE.test(file.text)) shell.print(stdin.leaks);
      else if (file.text !== "/dev/null") shell.files.add(file, scope.cwd, stdin.leaks[0]);
    return stdin;
  },
  "echo printf print"({ program, args, scope }) {
    const { operands, values } = readLeadingOptions(args, program === "printf" ? "v" : "");
    const [variable] = values("v");
    if (variable) scope.variables[variable.text] = unknown(leaksOf(operands));
    if (variable) return NOTHING;
    const isFormat = program === "printf" && operands.length > 1;
    const { text, leaks, pattern } = concat(operands.slice(isFormat ? 1 : 0), " ");
    return { text: `${text}\n`, leaks: rearranged(leaks), pattern };
  },
  // They print names, which another command may go on to read.
  "ls which realpath readlink": ({ args }) => concat(readOptions(args).operands, "\n"),
  openssl(call) {
    const { operands, values, has } = readOptions(call.args, "in out", { oneDash: true });
    const printsInput = /^(base64|enc|rsa|ec|pkey|pkcs8)$/.test(operands[0]?.text ?? "");
    const isQuiet = has("out pubout") || (has("noout") && !has("text"));
    return unknown(printsInput && !isQuiet ? rearranged(leaksRead(call, values("in"))) : []);
  },
  cut(call) {
    const { operands, values, has } = readOptions(call.args, "d f b c");
    const namesOnly = concat([...values("d"), ...values("f")]).text === "=1";
    const leaks = leaksRead(call, operands);
    return unknown(namesOnly && !has("complement") ? afterCut(leaks) : rearranged(leaks));
  },
  sed: printsByScript("", "e f expression file", "i in-place"),
  "awk mawk": printsByScript("F v", "f"),
  "jq yq"(call) {
    const [filter, ...files] = readOptions(call.args).operands;
    const leaks = call.program === "yq" && files.length === 0 && filter ? leaksRead(call, [filter]) : [];
    const code = `print(${filter?.text.replace(/(?<![.\w"])env\b/g, "ENV") ?? ""}`;
    if (code.includes("ENV")) leaks.push(...printedVariables(call, code));
    // Field names, or the harmless parts of a token's description.
    const harmless =
      /^([\w.]+ ?\| ?)?(keys(_unsorted)?(\[\])?|length)$|^\.(data|auth)\.\w*(policies|ttl|name|time|renewable|accessor)(\[\])?$/;
    return unknown(
      harmless.test(filter?.text ?? "") ? [] : rearranged([...leaks, ...leaksRead(call, files)]),
    );
  },
  dd(call) {
    const named = (key: string): Value[] =>
      call.args
        .filter(({ text }) => text.startsWith(key))
        .map((arg) => ({ ...arg, text: arg.text.slice(3) }));
    return unknown(named("of=").length > 0 ? [] : leaksRead(call, named("if=")));
  },
  "cp mv ln install"(call) {
    const { operands } = readOptions(call.args, "m");
    const target = operands.pop() ?? NOTHING;
    for (const source of operands) {
      const [leak] = leaksRead(call, [source]);
      if (leak && OUTPUT_DEVICE.test(target.text)) return unknown([leak]);
      for (const text of [target.text, join(target.text, basename(source.text))])
        call.shell.files.add(plain(text), call.scope.cwd, leak);
    }
    return NOTHING;
  },
  "wc cksum md5 md5sum shasum sha1sum sha256sum sha512sum pbcopy xclip wl-copy ssh-add cmp test [ true :":
    () => unknown(),
});
