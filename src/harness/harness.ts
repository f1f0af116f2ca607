import type { Env } from "../os/folders.js";

/** The project or home folder being set up. Its files read as if the planned changes were made. */
export interface SetupTarget {
  /** The home folder, not a project. */
  user: boolean;
  /** The project's folder, or the home folder. */
  root: string;
  /** The top of the repository that the project is in, or else `root`. */
  repository: string;
  home: string;
  env: Env;
  /** The text of a file, or undefined when there is none. */
  text(file: string): string | undefined;
  /** A value in a JSON or TOML settings file. */
  setting(file: string, ...path: string[]): unknown;
}

/** A harness's files in one site. Paths are absolute. */
export interface SetupFiles {
  /** Files and folders that show the harness is in use. */
  signs: string[];
  /** The instruction files that it reads, best first. The first is created when none exists. */
  instructions: string[];
  /** Instruction files that it would read if others were absent. An earlier set-up may have used one. */
  hiddenInstructions?: string[];
  hookFile: string;
  /** Where WARDEN_AGENT_ID can be set. */
  variableFile?: string;
  /** What the person still has to do or know. */
  notes: string[];
}

export interface Harness {
  name: string;
  title: string;
  /** The command that starts it. */
  program: string;
  layout(site: SetupTarget): SetupFiles;
  /** warden's entry for each list under `hooks`. A harness that loads plugins gets the text of one instead. */
  hook(command: string, site: SetupTarget): Record<string, object> | string;
  /** The matchers that earlier releases installed. */
  formerMatchers?: string[];
  /** Its search tool prints the matching lines, and not only names, unless told otherwise. */
  searchShowsLines?: boolean;
  /** What a new hook file needs beside `hooks`. */
  header?: Record<string, unknown>;
  /** The setting, and its value, that switches every hook off. */
  offSwitch?: [path: string[], value: boolean];
  /** Makes a hook command run in the project's folder, if the harness does not see to that. */
  inProject?(command: string, site: SetupTarget): string;
  /** The answer that stops a tool call. */
  deny(reason: string): object;
  /** The answer that shows the person a message, if that is not `systemMessage`. */
  tell?(message: string): object;
  /** The answer that tells the model something and decides nothing, where the protocol has one. */
  warn?: (text: string) => object;
  /** The answer that leaves the decision to the harness, where silence does not. */
  pass?: object;
}

export const HOOK_TIMEOUT_SECONDS = 10;

/** The entry of a harness that puts its hooks in groups. */
export function hookGroup(command: string, timeout = HOOK_TIMEOUT_SECONDS): object {
  return { hooks: [{ type: "command", command, timeout }] };
}

/** For a harness that reads a project's settings only from the folder that it is started in. */
export const START_AT_TOP_NOTE =
  "start it in the project's top folder; in a subfolder only a `--user` hook runs";
