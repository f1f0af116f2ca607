// Hands bash and zsh a proxy's address that holds a login. Codex's policy cannot, since it is an argument.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../../os/files.js";
import type { Env } from "../../os/folders.js";
import { shellWord } from "../../text/text.js";
import { KEPT_PREFIX } from "../routes/give-back.js";

/**
 * Returns the variables by which a shell fills these names from what `keepOwn` kept, and then reads
 * the start-up file that it would have read by `own`.
 */
export function writeShellStart(
  parent: string,
  names: readonly string[],
  own: (name: string) => string | undefined,
): Env {
  const restore = names.map((name) => {
    const kept = KEPT_PREFIX + name;
    // A value from the person's profile stays.
    return `export ${name}="\${${name}:-\${${kept}-}}"; unset ${kept}`;
  });
  const reset = ["BASH_ENV", "ZDOTDIR"].map((name) => {
    const value = own(name);
    return value === undefined ? `unset ${name}` : `export ${name}=${shellWord(value)}`;
  });
  const folder = join(parent, "codex-shell");
  const write = (name: string, next: string): void => {
    const lines = [...restore, ...reset, `if [ -r "${next}" ]; then . "${next}"; fi\n`];
    writeFileSync(join(folder, name), lines.join("\n"), { mode: 0o600 });
  };
  makeFolder(folder);
  write("bash-env", "${BASH_ENV-}");
  write(".zshenv", "${ZDOTDIR:-$HOME}/.zshenv");
  return { BASH_ENV: join(folder, "bash-env"), ZDOTDIR: folder };
}
