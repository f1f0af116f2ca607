// Puts a file's own values back where the model has kept their markers in an edit of that file.
import { basename, resolve } from "node:path";
import { readText } from "../../credentials/read.js";
import { readEditCall } from "../../harness/edits/calls.js";
import type { FileEdit } from "../../harness/edits/patch.js";
import { Slots } from "../../mask/restore/slots.js";
import { type HitsIn, NotRestorable } from "../../mask/restore/view.js";
import { MARKER_PREFIX } from "../../model/marker.js";
import type { HookAdvice, ToolUse } from "../../model/session.js";
import { homeFolder } from "../../os/folders.js";
import { isInside, realPath, upward } from "../../os/paths.js";
import { worktreesOf } from "../../os/worktrees.js";
import { placesToProtect, type Site } from "../isolate/places.js";

/** What became of an edit, for the hook's question about it. */
interface Outcome {
  path: string;
  /** The real path of the file whose values it was given. */
  source?: string;
  problem?: string;
}

/** A call runs soon after its reply. */
const MOST_OUTCOMES = 64;

const OUTSIDE =
  "values are kept only in the project's own files. Edit other lines, without quoting a masked one";
const MOVED = "its path now leads to another file. Read the file again, and give its full path";

export class EditRestorer {
  /** Whether a hook is known to check each call before it runs. */
  #isChecked = false;
  #outcomes: Outcome[] = [];

  constructor(
    private cwd: string,
    private readonly hitsIn: HitsIn,
    private readonly mayRestoreFrom: (file: string) => boolean,
  ) {}

  /** The input to give the harness. One that cannot be restored keeps its markers, for the hook to deny. */
  restore(name: string, input: string): string {
    if (!input.includes(MARKER_PREFIX)) return input;
    const slots = new Slots(input, this.hitsIn);
    const { files = [], escape = String } = readEditCall(name, slots.numbered) ?? {};
    const edits = files.filter(({ quoted, added }) =>
      [...quoted, ...added].some((text) => text.includes(MARKER_PREFIX)),
    );
    let problem = problemOf(() =>
      edits.forEach((edit) => slots.fill(edit, this.#textOf(edit, files))),
    );
    let restored = input;
    // Claude Code answers an old text that it cannot find by itself, and the hook could not say what is wrong.
    if (!problem || (name.endsWith("Edit") && this.#isChecked))
      problem = problemOf(() => (restored = slots.filled(escape))) ?? problem;
    const outcomes = edits.map(({ path }) => ({
      path,
      source: restored === input ? undefined : realPath(resolve(this.cwd, path)),
      problem,
    }));
    this.#outcomes = [...this.#outcomes, ...outcomes].slice(-MOST_OUTCOMES);
    return restored;
  }

  /** `cwd` is the harness's, which may have moved since the session began. */
  check(use: ToolUse | undefined, cwd: string): HookAdvice["edit"] {
    this.cwd = cwd;
    if (!use) return undefined;
    this.#isChecked = true;
    if (
      !/edit|write|create|replace|patch/i.test(use.name) &&
      !use.input.includes("*** Begin Patch")
    )
      return undefined;
    const named = this.#outcomes.filter(({ path }) => use.input.includes(basename(path)));
    // Calls run in order, so for each path this is the oldest that has not run.
    const restored = new Map(
      named
        .filter(({ source }) => source)
        .map((each) => [each.path, each] as const)
        .reverse(),
    );
    const hasMoved = [...restored.values()].some(
      ({ path, source }) => source !== realPath(resolve(cwd, path)),
    );
    for (const outcome of restored.values()) outcome.source = undefined;
    if (hasMoved) return { problem: MOVED, isCertain: true };
    const { problem } = named.at(-1) ?? {};
    // A file that was not read may really hold its markers.
    return problem && use.input.includes(MARKER_PREFIX)
      ? { problem, isCertain: problem !== OUTSIDE }
      : undefined;
  }

  #textOf({ path, movesTo }: FileEdit, all: readonly FileEdit[]): string {
    const file = realPath(resolve(this.cwd, path));
    if (movesTo)
      throw new NotRestorable("it also moves the file. Move it with mv, and then edit it");
    if (all.filter((edit) => realPath(resolve(this.cwd, edit.path)) === file).length > 1)
      throw new NotRestorable("it names one file twice. Use one section for that file");
    if (this.mayRestoreFrom(file)) return readText(file);
    throw new NotRestorable(OUTSIDE);
  }
}

/** The parent can read files that the harness may not. `followed` are the tops of further projects. */
export function mayRestoreFrom(
  file: string,
  site: Site & { project: readonly string[] },
  followed: readonly string[] = [],
): boolean {
  const holds = (path: string): boolean => isInside(realPath(path), `${file}/`);
  const hidden = placesToProtect(site, [], []).filter(({ isHidden }) => isHidden);
  // A `cd` to the home folder must not open every credential file in it.
  const aroundHome = upward(realPath(homeFolder(site.env)));
  const projects = [...site.project, ...followed.filter((top) => !aroundHome.includes(top))];
  const tops = projects.flatMap((folder) => [folder, ...worktreesOf(folder)]);
  return tops.some(holds) && !hidden.some(({ path }) => holds(path));
}

function problemOf(work: () => unknown): string | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (error instanceof NotRestorable) return error.message;
    throw error;
  }
}
