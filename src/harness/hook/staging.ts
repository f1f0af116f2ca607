// The hook runs before the command, so it works out what git's index would hold after the command's earlier parts.
import { basename, dirname, join, relative } from "node:path";
import type { Env } from "../../os/folders.js";
import { isInside, realPath, repositoryOf } from "../../os/paths.js";
import { readGit } from "../../os/read-git.js";
import { matchesGlob } from "./glob.js";
import { readOptions } from "./options.js";
import { OR, UNKNOWN, type Value } from "./value.js";

/** `update` stages only files that git knows, `force` ignored ones too, and `only` leaves out all others. */
export interface StagingStep {
  effect: "add" | "force" | "update" | "unstage" | "only";
  cwd: string;
  paths: readonly string[];
}

export interface NewFile {
  /** From the top of the repository. */
  path: string;
  /** The index has another text than the disk. */
  isStale: boolean;
}

export const EVERYTHING = [":/"];
const NAMES = ["diff", "--name-only", "-z", "--no-relative", "--ignore-submodules"];

/** The top of the repository, or of the one that `git init` would make here. */
export const topOf = (cwd: string): string => repositoryOf(realPath(cwd)) ?? realPath(cwd);

/** Turns words into git's patterns. Unknown text becomes `*`. So does a secret, which must stay out of git's arguments. */
export function pathsOf(words: readonly Value[]): string[] {
  return words.flatMap(({ text, leaks, pattern }) => {
    if (leaks.length > 0) return "*";
    const inLoop = text.split(OR).slice(1, -1).filter(Boolean);
    // The shell's wildcard skips hidden files, and git's does not.
    const visible = (path: string): string =>
      pattern ? path.replace(/(?<=^|\/)\*/g, "[!.]*") : path;
    return (inLoop.length > 0 ? inLoop : [text]).map((path) =>
      visible(path).replaceAll(UNKNOWN, "*"),
    );
  });
}

/** What a git command does to the index, if anything. */
function stepOf(action: string, args: readonly Value[], cwd: string): StagingStep | undefined {
  const { operands, has } = readOptions(args, "s source");
  if (has("n dry-run")) return undefined;
  const named = pathsOf(operands).filter((path) => !/^(HEAD|@)([~^]|$)/.test(path));
  const paths = named.length > 0 ? named : EVERYTHING;
  if (action === "add" || action === "stage") {
    if (has("u update p patch")) return { effect: "update", cwd, paths };
    return { effect: has("f force") ? "force" : "add", cwd, paths };
  }
  const unstages =
    action === "rm" ||
    (action === "reset" && !has("soft")) ||
    (action === "restore" && has("S staged"));
  return unstages ? { effect: "unstage", cwd, paths } : undefined;
}

export class Staging {
  readonly steps: StagingStep[] = [];
  readonly #ignored: { folder: string; pattern: string }[] = [];

  constructor(private readonly env: Env) {}

  noteGit(action: string, args: readonly Value[], cwd: string): void {
    const step = stepOf(action, args, cwd);
    if (step) this.steps.push(step);
  }

  /** git cannot know yet of a line that the command adds to a `.gitignore`. */
  noteWrite(file: string, text: string): void {
    if (basename(file) !== ".gitignore") return;
    const folder = realPath(dirname(file));
    for (const line of text.split(/\s|\\n/).filter(Boolean)) {
      const name = line.replace(/\/$/, "");
      this.#ignored.push({
        folder,
        pattern: name.includes("/") ? name.replace(/^\//, "") : `**/${name}`,
      });
    }
  }

  /** The files that the index would have and the last commit has not, once `last` has been done too. */
  newFiles(top: string, last: readonly StagingStep[] = []): NewFile[] {
    // A file that was only moved is not new.
    let added = new Set(this.list(top, [...NAMES, "--cached", "-M100%", "--diff-filter=A"]));
    const stale = new Set(added.size > 0 ? this.changed(top, "MD", EVERYTHING) : []);
    for (const step of [...this.steps, ...last].filter(({ cwd }) => topOf(cwd) === top)) {
      const { effect, cwd, paths } = step;
      if (effect === "unstage" || effect === "only") {
        const named = new Set(this.files(step, ["--cached", "--others", "--exclude-standard"]));
        added = new Set([...added].filter((path) => named.has(path) === (effect === "only")));
        continue;
      }
      // Against the index, a file counts as added after `git add --intent-to-add`.
      for (const path of [...this.untracked(step, top), ...this.changed(cwd, "A", paths)])
        added.add(path);
      if (stale.size > 0) for (const path of this.changed(cwd, "MD", paths)) stale.delete(path);
    }
    return Array.from(added, (path) => ({ path, isStale: stale.has(path) }));
  }

  private untracked(step: StagingStep, top: string): string[] {
    if (step.effect === "update") return [];
    if (step.effect === "force") return this.files(step, ["--others"]);
    const files = this.files(step, ["--others", "--exclude-standard"]);
    return files.filter((path) => !this.isIgnored(join(top, path)));
  }

  private isIgnored(file: string): boolean {
    return this.#ignored.some(
      ({ folder, pattern }) =>
        isInside(folder, file) &&
        [pattern, `${pattern}/**/*`].some((glob) =>
          matchesGlob(glob, relative(folder, file), true),
        ),
    );
  }

  private files({ cwd, paths }: StagingStep, options: readonly string[]): string[] {
    if (repositoryOf(realPath(cwd)))
      return this.list(cwd, ["ls-files", "-z", "--full-name", ...options], paths);
    // Before `git init`, only grep lists files by git's rules.
    const excludes = options.filter((option) => option === "--exclude-standard");
    return this.list(cwd, ["grep", "--no-index", ...excludes, "-lz", "-e", ""], paths);
  }

  private changed(cwd: string, kinds: string, paths: readonly string[]): string[] {
    return this.list(cwd, [...NAMES, "--no-renames", `--diff-filter=${kinds}`], paths);
  }

  private list(cwd: string, command: readonly string[], paths: readonly string[] = []): string[] {
    return readGit([...command, "--", ...paths], cwd, this.env)
      .split("\0")
      .filter(Boolean);
  }
}
