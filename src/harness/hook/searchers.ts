// A search of a folder is everyday work, so it is denied only when it would print a line of a guarded file.
import { basename, dirname, relative, resolve } from "node:path";
import { readText } from "../../credentials/read.js";
import type { Leak } from "../../model/shell/hook-finding.js";
import { escapeRegExp } from "../../text/text.js";
import { upward } from "../../os/paths.js";
import { readGit } from "../../os/read-git.js";
import { matchesGlob } from "./glob.js";
import { type ProgramOptions, readOptions } from "./options.js";
import { leaksRead } from "./printers.js";
import { type Invocation, type Program, programTable } from "./program.js";
import {
  afterCut,
  concat,
  keepLines,
  OR,
  plain,
  textsOf,
  UNKNOWN,
  unknown,
  type Value,
} from "./value.js";

type Syntax = "fixed" | "basic" | "extended";

/** Undefined for a pattern that cannot be understood. */
function expressionOf(
  patterns: readonly string[],
  syntax: Syntax,
  flags: string,
): RegExp | undefined {
  if (patterns.join().includes(UNKNOWN)) return undefined;
  const translate = (pattern: string): string => {
    if (syntax === "fixed") return escapeRegExp(pattern);
    const loose = pattern.replace(/\[\[:\w+:\]\]/g, ".").replace(/\\[<>]/g, "\\b");
    if (syntax === "extended") return loose;
    return loose.replace(/\\?[|(){}+?]/g, (token) =>
      token.length === 2 ? token.slice(1) : `\\${token}`,
    );
  };
  try {
    return new RegExp(patterns.map(translate).join("|"), flags);
  } catch {
    return undefined;
  }
}

/** The files that may be guarded below the folders that a word names, each with its path from there. */
function filesBelow(
  { shell, scope }: Invocation,
  { text, pattern }: Value,
): [file: string, path: string][] {
  const folder = resolve(scope.cwd, pattern ? text.replace(/[^/]*[*?[{].*/s, "") : text);
  // As in `grep -r KEY *`, where the shell chooses the folders.
  const isChosen = (each: string): boolean => matchesGlob(resolve(scope.cwd, text), each);
  const files = shell.files
    .below(folder)
    .filter((file) => !pattern || upward(dirname(file)).some(isChosen));
  return files.map((file) => [file, relative(folder, file)]);
}

const CONTEXT_OPTIONS = "A B C after-context before-context context";
const VALUE_OPTIONS = `e regexp f file m max-count ${CONTEXT_OPTIONS}`;
const GREP_VALUE_OPTIONS = `${VALUE_OPTIONS} d D include exclude exclude-dir`;
const RIPGREP_VALUE_OPTIONS = `${VALUE_OPTIONS} g glob iglob t type T type-not r replace M j`;
/** As `^[A-Z_]*=`: it cannot reach past a line's first `=`. */
const NAME_PATTERN = /^\^(\[(\^#?=#?|(A-Z|a-z|0-9|_)+)\]\\?[*+]?|\\w\\?[*+])+=?$/;

const NO_LINES = "q quiet silent c count l files-with-matches files-without-match files";

const isGrep = (program: string): boolean => program.endsWith("grep");

function syntaxOf(program: string, { has }: ProgramOptions): Syntax {
  if (program.endsWith("fgrep") || has("F fixed-strings")) return "fixed";
  if (!isGrep(program) || /[eu2]grep$/.test(program)) return "extended";
  return has("E P extended-regexp perl-regexp") ? "extended" : "basic";
}

/** How many lines it prints around each match. */
function contextOf(args: readonly Value[], { has, texts }: ProgramOptions): number {
  if (has("z null-data U multiline passthru")) return Infinity;
  const numbers = [
    ...texts(CONTEXT_OPTIONS),
    ...args.map(({ text }) => /^-(\d+)$/.exec(text)?.[1] ?? "0"),
  ];
  return Math.max(0, ...numbers.map((text) => (/^\d+$/.test(text) ? Number(text) : Infinity)));
}

/** Whether a search of folders takes a file, by its path from the folder and the options that choose files. */
function fileChooser(program: string, { has, texts }: ProgramOptions): (path: string) => boolean {
  const globs = [
    ...texts("g glob iglob include"),
    ...texts("exclude exclude-dir").map((glob) => `!${glob}`),
  ];
  if (!isGrep(program)) globs.push(...texts("t type").map((type) => `*.${type}`));
  const only = globs.filter((glob) => !glob.startsWith("!"));
  const readsHidden =
    isGrep(program) || program === "ack" || has("hidden .") || texts("u").length > 1;
  return (path) => {
    const names = [path, ...path.split("/")];
    const fits = (glob: string): boolean => names.some((name) => matchesGlob(glob, name, true));
    if (globs.some((glob) => glob.startsWith("!") && fits(glob.slice(1)))) return false;
    return only.length > 0 ? only.some(fits) : readsHidden || !/(^|\/)\./.test(path);
  };
}

const grep: Program = (call) => {
  const { program, args, shell } = call;
  const options = readOptions(args, isGrep(program) ? GREP_VALUE_OPTIONS : RIPGREP_VALUE_OPTIONS);
  const { operands, has, texts } = options;
  if (has(NO_LINES) || (isGrep(program) && has("L"))) return unknown();
  const patterns = has("f file") ? [UNKNOWN] : texts("e regexp");
  if (patterns.length === 0) patterns.push(...textsOf(operands.splice(0, 1)));
  if (patterns.length === 0) return unknown();

  const flags = has("i ignore-case S smart-case") ? "i" : "";
  const expression = expressionOf(patterns, syntaxOf(program, options), flags);
  const inverted = has("v invert-match");
  const selects = (line: string): boolean => expression?.test(line) !== inverted;
  const context = contextOf(args, options);
  const namesOnly =
    has("o only-matching") && patterns.every((pattern) => NAME_PATTERN.test(pattern));
  const shown = (leaks: Leak[]): Leak[] =>
    keepLines(namesOnly ? afterCut(leaks) : leaks, ({ text }) => selects(text), context);
  const direct = shown(leaksRead(call, operands));
  const isRecursive = isGrep(program)
    ? has("r R recursive")
    : operands.length > 0 || call.stdin.text === "";
  if (!isRecursive) return unknown(direct);

  const isChosen = fileChooser(program, options);
  const knowsNoGit = program === "ack" || (isGrep(program) && program !== "git-grep");
  const readsIgnored = knowsNoGit || has("u no-ignore no-ignore-vcs no-index");
  const folders = operands.flatMap((word) =>
    word.text.split(OR).map((text) => ({ ...word, text })),
  );
  const files = (folders.length > 0 ? folders : [plain(".")]).flatMap((word) =>
    filesBelow(call, word),
  );
  const found = files.flatMap(([file, path]) => {
    // Most searches match no line at all, so that is asked before the slower search for secrets.
    if (!isChosen(path) || !readText(file).split("\n").some(selects)) return [];
    const [leak] = shown(shell.files.leaksOf(file));
    if (!leak || (!readsIgnored && readGit(["check-ignore", "--", file], dirname(file), shell.env)))
      return [];
    return { ...leak, what: `a secret line of ${file} (leave that file out of the search)` };
  });
  return unknown([...direct, ...found]);
};

/** Yields the guarded files that it would find, for `-exec` or `xargs` to take. */
const find: Program = ({ args, shell, scope, stdin }) => {
  const isNameTest = (at: number): boolean => /^-i?name$/.test(args[at]?.text ?? "");
  const names = args.filter(
    (_, at) => isNameTest(at - 1) && !/^(!|-not)$/.test(args[at - 2]?.text ?? ""),
  );
  const start = args.findIndex(({ text }) => /^-exec(dir)?$/.test(text));
  const tests = concat(start === -1 ? args : args.slice(0, start), " ").text;
  const findsAll = !/(^| )-(?!type f|m..depth|print)/.test(tests);
  const [first] = args;
  const found = shell.files
    .below(resolve(scope.cwd, first && !first.text.startsWith("-") ? first.text : "."))
    .filter(
      (file) => findsAll || names.some(({ text }) => matchesGlob(text, basename(file), true)),
    );
  const paths = [...found.map(plain), unknown()];
  if (start === -1) return concat(paths, "\n");
  const words = args.slice(start + 1).filter(({ text }) => text !== "+" && text !== ";");
  const command = words.flatMap((word) => (word.text === "{}" ? paths : [word]));
  return shell.command(command, scope, stdin);
};

export const SEARCHERS = programTable({
  "grep egrep fgrep git-grep ugrep pcregrep pcre2grep rg rga ag ack": grep,
  "zgrep zegrep zfgrep bzgrep xzgrep lzgrep zstdgrep": grep,
  find,
});
