// Programs that choose what to print of their input, or where it goes.
import { basename, join } from "node:path";
import type { Leak } from "../../model/shell/hook-finding.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { printedVariables } from "./printed-variables.js";
import { type Invocation, type Program, programTable } from "./program.js";
import {
  afterCut,
  concat,
  keepLines,
  leaksOf,
  type LineTest,
  NOTHING,
  plain,
  rearranged,
  unknown,
  type Value,
} from "./value.js";

/** The secrets that a program would read from these files, or from stdin when there are none. */
export function leaksRead(call: Invocation, files: readonly Value[]): Leak[] {
  const { shell, scope, stdin } = call;
  if (files.length === 0) return [...stdin.leaks];
  return files.flatMap((file) =>
    /^(-|\/dev\/stdin)$/.test(file.text) ? stdin.leaks : shell.read(file, scope),
  );
}

/** Which operands are option values is not known, so stdin counts as read too. */
export const printsFiles: Program = (call) => {
  const { operands } = readOptions(call.args);
  return operands.length === 0
    ? call.stdin
    : unknown([...call.stdin.leaks, ...leaksRead(call, operands)]);
};

/** For a program that picks lines by number, from 1. `last` is the number of the file's last line. */
function linesRead(
  call: Invocation,
  files: Value[],
  keeps: (line: number, last: number) => boolean,
): Value {
  const leaks = leaksRead(call, files);
  // What is piped in may be in any order, so its numbers say nothing.
  const isPiped = ({ text, leaks }: Value): boolean =>
    leaks.length > 0 || /^-$|^\/(dev|proc)\//.test(text);
  if (files.length === 0 || files.some(isPiped)) return unknown(leaks);
  const isKept: LineTest = (_, at, lines) =>
    keeps(at + 1, lines.at(-1)?.text ? lines.length : lines.length - 1);
  return unknown(keepLines(leaks, isKept));
}

/** Which lines a sed script such as `1,4p` or `5d` prints. Undefined for any other kind of script. */
function linesOfScript(script: string, isQuiet: boolean): ((line: number) => boolean) | undefined {
  if (!new RegExp(`^(\\d+(,\\d+)?${isQuiet ? "p" : "d"}(; ?|$))+$`).test(script)) return undefined;
  const ranges = Array.from(script.matchAll(/[\d,]+/g), ([range]) => range.split(",").map(Number));
  return (line) =>
    ranges.some(([from = 0, to = 0]) => line === from || (line > from && line <= to)) === isQuiet;
}

/** Scripts of sed and awk that print nothing after a line's first `=`, but perhaps its length. */
const NAMES_ONLY =
  /^s([/|#])=\.[*+]\$?\1[^&\\/|#]*\1g?$|^-F= [^{}]*\{ ?print \$1(?:[ ,]|"[^"]*"|length\(\$\d\))*\}$/;

const printsByScript: Program = (call) => {
  const isSed = call.program === "sed";
  const scriptOptions = isSed ? "e f expression file" : "f";
  const { operands, has, values } = readOptions(call.args, `F v ${scriptOptions}`);
  if (isSed && has("i in-place")) return NOTHING;
  const script = has(scriptOptions) ? values(scriptOptions) : operands.splice(0, 1);
  const code = concat([...values("F").map(({ text }) => plain(`-F${text}`)), ...script], " ").text;
  // sed counts on through its files, so the numbers say something only of a single one.
  const isOneFile = operands.length === 1 && !/[*?[{\t]/.test(concat(operands).text);
  const keeps = isSed && isOneFile && !has("z null-data") && linesOfScript(code, has("n"));
  if (keeps) return linesRead(call, operands, keeps);
  const leaks = leaksRead(call, operands);
  if (code.includes("ENVIRON")) leaks.push(...printedVariables(call, code));
  return unknown(NAMES_ONLY.test(code) ? afterCut(leaks) : rearranged(leaks));
};

export const PRINTERS = programTable({
  "head tail"(call) {
    const { operands, texts, has } = readOptions(call.args, "n lines");
    const bare = call.args.find(({ text }) => /^(-\d|\+)/.test(text));
    const count = texts("n lines").at(-1) ?? bare?.text.replace("-", "") ?? "10";
    if (operands.length === 0 || !/^\d+$/.test(count) || has("c bytes z b r"))
      return printsFiles(call);
    const isHead = call.program === "head";
    return linesRead(call, operands, (at, last) => (isHead ? at : last + 1 - at) <= Number(count));
  },
  // Splitting an environment at its zero bytes gives its lines.
  tr: ({ args, stdin }) =>
    unknown(/^\\0+$/.test(args[0]?.text ?? "") ? stdin.leaks : rearranged(stdin.leaks)),
  "tee sponge"({ program, args, shell, scope, stdin }) {
    const files = readOptions(args).operands;
    for (const file of files) shell.write(file, scope, stdin);
    return program === "sponge" && files.length > 0 ? NOTHING : stdin;
  },
  "echo printf print"({ program, args, scope }) {
    const { operands, values } = readLeadingOptions(args, program === "printf" ? "v" : "");
    const [variable] = values("v");
    if (variable) {
      scope.variables[variable.text] = unknown(leaksOf(operands));
      return NOTHING;
    }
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
  "sed awk mawk nawk goawk": printsByScript,
  dd(call) {
    const { has, values } = readOptions(
      call.args.map((arg) => ({ ...arg, text: `--${arg.text}` })),
    );
    return unknown(has("of") ? [] : leaksRead(call, values("if")));
  },
  "cp mv ln install"(call) {
    const { operands } = readOptions(call.args, "m");
    const target = operands.pop() ?? NOTHING;
    for (const source of operands)
      for (const text of [target.text, join(target.text, basename(source.text))])
        call.shell.write(plain(text), call.scope, unknown(leaksRead(call, [source])));
    return NOTHING;
  },
});
