// Where the launchers are, and what a session needs to know of them.
import { basename, delimiter, dirname, join } from "node:path";
import { readIfPresent } from "../../os/files.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { parseJson } from "../../text/text.js";

const NAME = "warden-launchers";
/** No variable moves it, since shells and editors have different ones. It is not among the folders that `--isolate` hides. */
export const IN_HOME = `.local/share/${NAME}`;
/** How the folder on PATH ends. */
export const BIN = `/${NAME}/bin`;
export const RECORD = "edited.json";

/** A launcher puts in this variable what to print if the harness does not start. warden unsets it once the harness has run. */
export const WAY_OUT = "WARDEN_WAY_OUT";

export const launchersFolder = (env: Env): string => join(homeFolder(env), IN_HOME);

export function pathWithoutLaunchers(path: string | undefined): string | undefined {
  return path
    ?.split(delimiter)
    .filter((folder) => !folder.replace(/\/$/, "").endsWith(BIN))
    .join(delimiter);
}

/** The same command, with the harness's name in place of its launcher's path. */
export function withoutLauncher(command: readonly string[]): readonly string[] {
  const [program = ""] = command;
  return dirname(program).endsWith(BIN) ? command.with(0, basename(program)) : command;
}

export const recordOf = (files: readonly string[]): string =>
  `${JSON.stringify({ v: 1, files: [...new Set(files)].sort() }, null, 2)}\n`;

/** The shells' and editors' files that lead to the launchers. Variables such as ZDOTDIR may have changed since. */
export function editedFiles(env: Env): string[] {
  const text = readIfPresent(join(launchersFolder(env), RECORD))?.toString() ?? "";
  const { files } = (parseJson(text) ?? {}) as { files?: unknown };
  return Array.isArray(files) ? files.filter((file) => typeof file === "string") : [];
}
