// Programs that print what they are given. Any other may take a secret file: that is what `--out` is for.
import { basename, join } from "node:path";
import type { Leak } from "../../model/hook-finding.js";
import { listVariables } from "./environment.js";
import { linesOf } from "./guarded-files.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { type Invocation, type Program, programTable } from "./program.js";
import { concat, leaksOf, NOTHING, plain, unknown, type Value } from "./value.js";

/** Writing to one of these prints. */
export const OUTPUT_DEVICE = /^\/dev\/(std|tty|fd\/)/;

/** The secrets that a program would read from these files, or from stdin when there are none. */
export function leaksRead(call: Invocation, files: readonly Value[]): Leak[] {
  const { shell, scope, stdin } = call;
  if (files.length === 0) return [...stdin.leaks];
  return files.flatMap((file) => {
    if (file.text === "-" || file.text === "/dev/stdin") return stdin.leaks;
    if (/^\/proc\/.+\/environ$/.test(file.text)) return listVariables(call).leaks;
    return shell.files.leaksWhenRead(file, scope.cwd);
  });
}

/** Which operands are option values is not known, so stdin counts as read too. */
const printsFiles: Program = (call) => {
  const { operands } = readOptions(call.args);
  return operands.length === 0 ? call.stdin : unknown([...call.stdin.leaks, ...leaksRead(call, operands)]);
};

/** Scripts of sed and awk that print nothing after a line's first `=`. */
const NAMES_ONLY = /^s([/|#])=\.[*+]\$?\1[^&\\/|#]*\1g?$|^-F= \{ ?print \$1 ?\}$/;

/** What is left of these once each line is cut at its first `=`. */
export function leaksAfterCut(leaks: readonly Leak[]): Leak[] {
  return leaks.filter(({ lines, file }) => !lines && !(file && isAssignments(linesOf(file))));
}

/** A bare value, or the rest of a multi-line one, has no name to cut at. */
function isAssignments(lines: readonly string[]): boolean {
  const statements = lines.filter((line) => !/^\s*(#|$)/.test(line));
  const assignment = /^\s*(export\s+)?([A-Z][A-Z\d_]*\s*=[^=]|[A-Z\d]+_\w+=$)/;
  return statements.length > 0 && statements.every((line) => assignment.test(line));
}

/** Prints files, after a script that is the first operand unless an option gave it. */
function printsByScript(takeValues: string, scriptOptions: string, inPlace = ""): Program {
  return (call) => {
    const { operands, has, values } = readOptions(call.args, `${takeValues} ${scriptOptions}`);
    if (inPlace && has(inPlace)) return NOTHING;
    const script = has(scriptOptions) ? values(scriptOptions) : operands.splice(0, 1);
    const separator = values("F").map(({ text }) => plain(`-F${text}`));
    const leaks = leaksRead(call, operands);
    return unknown(
      NAMES_ONLY.test(concat([...separator, ...script], " ").text) ? leaksAfterCut(leaks) : leaks,
    );
  };
}

export const PRINTERS = programTable({
  "cat tac bat batcat head tail less more most nl pr fold fmt rev sort uniq column paste join comm expand shuf":
    printsFiles,
  "diff sdiff colordiff strings xxd od hexdump hd base32 base64 basenc iconv zcat view vi vim nano":
    printsFiles,
  "echo printf print"({ program, args, scope }) {
    const { operands, values } = readLeadingOptions(args, program === "printf" ? "v" : "");
    const [variable] = values("v");
    if (variable) scope.variables[variable.text] = unknown(leaksOf(operands));
    if (variable) return NOTHING;
    const isFormat = program === "printf" && operands.length > 1;
    return concat([concat(operands.slice(isFormat ? 1 : 0), " "), plain("\n")]);
  },
  // They print names, which another command may go on to read.
  "ls which realpath readlink": ({ args }) => concat(readOptions(args).operands, "\n"),
  openssl(call) {
    const { operands, values, has } = readOptions(call.args, "in out", { oneDash: true });
    const printsInput = /^(base64|enc|rsa|ec|pkey|pkcs8)$/.test(operands[0]?.text ?? "");
    const isQuiet = has("out pubout") || (has("noout") && !has("text"));
    return unknown(printsInput && !isQuiet ? leaksRead(call, values("in")) : []);
  },
  cut(call) {
    const { operands, values, has } = readOptions(call.args, "d f b c");
    const namesOnly = concat([...values("d"), ...values("f")]).text === "=1";
    const leaks = leaksRead(call, operands);
    return unknown(namesOnly && !has("complement") ? leaksAfterCut(leaks) : leaks);
  },
  "sed gsed": printsByScript("", "e f expression file", "i in-place"),
  "awk gawk mawk": printsByScript("F v", "f"),
  "jq yq"(call) {
    const [filter, ...files] = readOptions(call.args).operands;
    const leaks = call.program === "yq" && files.length === 0 && filter ? leaksRead(call, [filter]) : [];
    // Field names, or the harmless parts of a token's description.
    const harmless =
      /^keys(_unsorted)?$|^\.(data|auth)\.\w*(policies|ttl|name|time|renewable|accessor)(\[\])?$/;
    return unknown(harmless.test(filter?.text ?? "") ? [] : [...leaks, ...leaksRead(call, files)]);
  },
  dd(call) {
    const named = (key: string): Value[] =>
      call.args
        .filter(({ text }) => text.startsWith(key))
        .map((arg) => ({ ...arg, text: arg.text.slice(3) }));
    return unknown(named("of=").length > 0 ? [] : leaksRead(call, named("if=")));
  },
  git(call) {
    const { operands, texts } = readLeadingOptions(call.args, "C c");
    const [action, ...args] = operands;
    if (action?.text === "grep")
      return call.shell.command([plain("git-grep"), plain("-r"), ...args], call.scope, NOTHING);
    const { operands: paths, has } = readOptions(args);
    const prints =
      /^(diff|show|blame|cat-file)$/.test(action?.text ?? "") || (action?.text === "log" && has("p"));
    if (!prints || has("stat name-only name-status quiet")) return unknown();
    const folder = texts("C");
    const files = paths.map((path) => ({ ...path, text: join(...folder, path.text.replace(/^[^:]*:/, "")) }));
    return unknown(leaksRead(call, files));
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
