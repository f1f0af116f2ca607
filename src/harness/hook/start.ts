import type { Surroundings } from "../../catalog/load.js";
import { explain } from "../../model/errors.js";
import { printable } from "../../text/text.js";
import type { ShellProtocol } from "../harness.js";

/** Puts a conversation's commands behind a masker. Returns what the person should know is not covered. */
export async function startWarning(
  shell: ShellProtocol,
  surroundings: Surroundings,
  warden: readonly string[],
  cwd: () => string,
): Promise<string | undefined> {
  try {
    if (!(await shell.mask(surroundings.env, warden, cwd()))) return undefined;
    const { HookSecrets } = await import("./secrets.js");
    const { warning, unread } = await new HookSecrets(surroundings, cwd()).learn();
    const files = [...unread].map(([file, cause]) =>
      printable(`warden: warning: the secrets of ${file} are not masked, since ${cause}`),
    );
    return [warning ?? [], files].flat().join("\n") || undefined;
  } catch (error) {
    return `warden: warning: the output of commands may not be masked, since ${explain(error).message}`;
  }
}
