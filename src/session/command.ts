// Which harness a command starts.
import { basename, resolve } from "node:path";
import { startFailure } from "../child/start-failure.js";
import type { Harness } from "../harness/harness.js";
import { HARNESSES } from "../harness/harnesses.js";
import type { Env } from "../os/folders.js";
import { realPath } from "../os/paths.js";
import { which, whyNotFound } from "../os/which.js";

const INTERPRETER = /^(node|bun)$/;

export interface SessionCommand {
  /** Its path. A route may put a shim before it on PATH. */
  program: string;
  /** The harness's script, where the program is Node. */
  script: string[];
  args: string[];
  harness?: Harness;
}

export function findCommand(words: readonly string[], env: Env, cwd: string): SessionCommand {
  const [typed = "", ...args] = words;
  const program = which(typed, env, cwd);
  if (!program) throw startFailure(typed, whyNotFound(typed, env, cwd));
  const [first = "", ...rest] = args;
  const scripted = INTERPRETER.test(basename(typed)) && harnessAt(resolve(cwd, first));
  if (scripted) return { program, script: [first], args: rest, harness: scripted };
  return { program, script: [], args, harness: harnessAt(program) };
}

function harnessAt(file: string): Harness | undefined {
  const real = realPath(file);
  return HARNESSES.find(
    ({ program, session }) => program === basename(file) || session?.programFile.test(real),
  );
}
