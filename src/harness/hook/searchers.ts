// A search of a folder is everyday work, so it is denied only when it would print a line of a guarded file.
import { statSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { readStart, textOf } from "../../credentials/read.js";
import type { Leak } from "../../model/hook-finding.js";
import { escapeRegExp } from "../../model/text.js";
import { upward } from "../../os/paths.js";
import { readGit } from "../../os/read-git.js";
import { matchesGlob } from "./glob.js";
import { readOptions } from "./options.js";
import { leaksRead } from "./printers.js";
import { type Program, programTable, type Shell } from "./program.js";
import { afterCut, concat, keepLines, plain, UNKNOWN, unknown, type Value } from "./value.js";

interface FolderSearch {
  selects: (line: string) => boolean;
  /** How many lines it prints around each. */
  context: number;
  /** Globs for file and folder names. */
  only: string[];
  except: string[];
  hidden: boolean;
  gitIgnored: boolean;
}

type Syntax = "fixed" | "basic" | "extended";

/** A pattern that cannot be understood is taken to match. */
export function lineMatcher(
  patterns: readonly string[],
  syntax: Syntax,
  ignoreCase: boolean,
): FolderSearch["selects"] {
  const translate = (pattern: string): string => {
    if (syntax === "fixed") return escapeRegExp(pattern);
    const loose = pattern.replace(/\[\[:\w+:\]\]/g, ".").replace(/\\[<>]/g, "\\b");
    if (syntax === "extended") return loose;
    return loose.replace(/\\?[|(){}+?]/g, (token) => (token.length === 2 ? token.slice(1) : `\\${token}`));
  };
  return (line) => {
    if (patterns.some((pattern) => pattern.includes(UNKNOWN))) return true;
    try {
      return new RegExp(patterns.map(translate).join("|"), ignoreCase ? "i" : "").test(line);
    } catch {
      return true;
    }
  };
}

export function searchFolder(
  shell: Shell,
  { text, pattern }: Value,
  cwd: string,
  search: FolderSearch,
): Leak[] {
  const { selects, context, only, except, hidden, gitIgnored } = search;
  const folder = resolve(cwd, pattern ? text.replace(/[^/]*[*?[{].*/s, "") : text);
  // As in `grep -r KEY *`, where the shell chooses the folders.
  const isChosen = (each: string): boolean => matchesGlob(resolve(cwd, text), each);
  return shell.files.below(folder).flatMap((file) => {
    if (pattern && !upward(dirname(file)).some(isChosen)) return [];
    const path = relative(folder, file);
    const names = path.split("/");
    const named = (glob: string): boolean => [path, ...names].some((name) => matchesGlob(glob, name, true));
    if (except.some(named) || (only.length > 0 && !only.some(named))) return [];
    if (!hidden && only.length === 0 && names.some((name) => name.startsWith("."))) return [];
    // Most searches match no line at all, which spares them the classifier.
    const leak = linesOf(file).some(selects) ? shell.files.leakOf(file) : undefined;
    const [shown] = keepLines(leak ? [leak] : [], (line) => selects(line.text), context);
    if (!shown || (!gitIgnored && readGit(["check-ignore", "--", file], dirname(file), shell.env))) return [];
    return { ...shown, what: `a secret line of ${file} (leave that file out of the search)` };
  });
}

/** None for a pipe, a device or a file that cannot be read, which a search passes over too. */
function linesOf(file: string): string[] {
  try {
    return statSync(file).isFile() ? textOf(readStart(file).bytes).split("\n") : [];
  } catch {
    return [];
  }
}

const CONTEXT_OPTIONS = "A B C after-context before-context context";
const VALUE_OPTIONS = `e regexp f file m max-count ${CONTEXT_OPTIONS}`;
const GREP_VALUE_OPTIONS = `${VALUE_OPTIONS} d D include exclude exclude-dir`;
const RIPGREP_VALUE_OPTIONS = `${VALUE_OPTIONS} g glob iglob t type T type-not r replace M j`;
/** As `^[A-Z_]*=`: it cannot reach past a line's first `=`. */
const NAME_PATTERN = /^\^(\[(\^#?=#?|(A-Z|a-z|0-9|_)+)\]\\?[*+]?|\\w\\?[*+])+=?$/;

const grep: Program = (call) => {
  const { program, shell, scope } = call;
  const isGrep = program.endsWith("grep");
  const { operands, has, texts } = readOptions(
    call.args,
    isGrep ? GREP_VALUE_OPTIONS : RIPGREP_VALUE_OPTIONS,
  );
  if (has("q quiet silent c count l files-with-matches files-without-match files") || (isGrep && has("L")))
    return unknown();
  const patterns = has("f file") ? [UNKNOWN] : texts("e regexp");
  if (patterns.length === 0) patterns.push(operands.shift()?.text ?? "");
  const isExtended = !isGrep || program === "egrep" || has("E P extended-regexp perl-regexp");
  const syntax = program === "fgrep" || has("F fixed-strings") ? "fixed" : isExtended ? "extended" : "basic";
  const matches = lineMatcher(patterns, syntax, has("i ignore-case S smart-case"));
  const inverted = has("v invert-match");
  const selects = (line: string): boolean => matches(line) !== inverted;
  const numbers = [
    ...texts(CONTEXT_OPTIONS),
    ...call.args.map(({ text }) => /^-(\d+)$/.exec(text)?.[1] ?? "0"),
  ];
  const context = has("z null-data U multiline passthru")
    ? Infinity
    : Math.max(0, ...numbers.map((text) => (/^\d+$/.test(text) ? Number(text) : Infinity)));
  const namesOnly = has("o only-matching") && patterns.every((pattern) => NAME_PATTERN.test(pattern));
  const shown = (leaks: Leak[]): Value => unknown(namesOnly ? afterCut(leaks) : leaks);
  const direct = keepLines(leaksRead(call, operands), ({ text }) => selects(text), context);
  const recurses = isGrep ? has("r R recursive") : operands.length > 0 || call.stdin.text === "";
  if (!recurses) return shown(direct);
  const globs = texts("g glob iglob");
  const search: FolderSearch = {
    selects,
    context,
    only: [
      ...texts("include"),
      ...globs.filter((glob) => !glob.startsWith("!")),
      ...(isGrep ? [] : texts("t type").map((type) => `*.${type}`)),
    ],
    except: [
      ...texts("exclude exclude-dir"),
      ...globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)),
    ],
    hidden: isGrep || has("hidden .") || texts("u").length > 1,
    gitIgnored: (isGrep && program !== "git-grep") || has("u no-ignore no-ignore-vcs no-index"),
  };
  const folders = operands.length > 0 ? operands : [plain(".")];
  return shown([...direct, ...folders.flatMap((folder) => searchFolder(shell, folder, scope.cwd, search))]);
};

/** Yields the guarded files that it would find, for `-exec` or `xargs` to take. */
const find: Program = ({ args, shell, scope, stdin }) => {
  const isNameTest = (at: number): boolean => /^-i?name$/.test(args[at]?.text ?? "");
  const names = args.filter((_, at) => isNameTest(at - 1) && !/^(!|-not)$/.test(args[at - 2]?.text ?? ""));
  const start = args.findIndex(({ text }) => /^-exec(dir)?$/.test(text));
  const tests = concat(start === -1 ? args : args.slice(0, start), " ").text;
  const findsAll = !/(^| )-(?!type f|m..depth|print)/.test(tests);
  const [first] = args;
  const found = shell.files
    .below(resolve(scope.cwd, first && !first.text.startsWith("-") ? first.text : "."))
    .filter((file) => findsAll || names.some(({ text }) => matchesGlob(text, basename(file), true)))
    .map(plain);
  const paths = [...found, unknown()];
  if (start === -1) return plain(paths.map(({ text }) => text).join("\n"));
  const words = args.slice(start + 1).filter(({ text }) => text !== "+" && text !== ";");
  const command = words.flatMap((word) => (word.text === "{}" ? paths : [word]));
  return shell.command(command, scope, stdin);
};

export const SEARCHERS = programTable({ "grep egrep fgrep git-grep rg ag": grep, find });
