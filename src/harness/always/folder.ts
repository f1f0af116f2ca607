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
export const RECORD = "record.json";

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

export interface SetupRecord {
  /** The names of those that were chosen. */
  harnesses: string[];
  /** The shells' and editors' files that lead to the launchers. Variables such as ZDOTDIR may have changed since. */
  files: string[];
}

export const recordText = (record: SetupRecord): string =>
  `${JSON.stringify({ v: 1, ...record }, null, 2)}\n`;

/** Empty if it is missing or damaged. */
export function readRecord(env: Env): SetupRecord {
  const text = readIfPresent(join(launchersFolder(env), RECORD))?.toString() ?? "";
  const { harnesses, files } = (parseJson(text) ?? {}) as Record<string, unknown>;
  const texts = (list: unknown): string[] =>
    Array.isArray(list) ? list.filter((each) => typeof each === "string") : [];
  return { harnesses: texts(harnesses), files: texts(files) };
}
