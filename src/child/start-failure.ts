import { basename } from "node:path";
import { REMOVED } from "../model/marker.js";
import { looksRandom } from "../detect/words.js";
import { WardenError } from "../model/errors.js";
import { shellWord } from "../text/text.js";
import { unfit } from "./variables.js";

export function startFailure(program: string, code: string | undefined): WardenError {
  // More than one word is a shell's command line, and may hold what a shell expanded into it.
  const [first = "", ...more] = program.split(/[\s=]/);
  const shown = looksRandom(basename(first)) ? REMOVED : shellWord(first);
  const name = more.length > 0 ? `${shown}...` : shown;
  if (code === "E2BIG")
    return unfit("the variables and arguments are more than this system lets a program have");
  if (code !== "ENOENT" && program !== "") {
    const message = `${name} could not be run (${code ?? "unknown cause"})`;
    const hint = "check that it is a program and that you may execute it";
    return new WardenError("not-executable", message, hint);
  }
  const hint =
    more.length > 0
      ? "warden starts no shell: give each word as its own argument, or use sh -c '...'"
      : "check the name, PATH and, for a script, its #! line";
  return new WardenError("not-found", `command not found: ${name}`, hint);
}
