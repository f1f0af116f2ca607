// What `setup` needs to know of a harness. Each harness's setup.ts gives it.
import type { Env } from "../os/folders.js";

/** The project or home folder being set up. Its files read as if the planned changes were made. */
export interface SetupTarget {
  /** Whether it is the home folder. */
  user: boolean;
  /** The project's folder, or the home folder. */
  root: string;
  /** The top of the repository that the project is in, or else `root`. */
  repository: string;
  home: string;
  env: Env;
  /** The text of a file, or undefined when there is none. */
  text(file: string): string | undefined;
  /** A value in a JSON settings file. */
  setting(file: string, ...path: string[]): unknown;
}

/** A harness's files in one target. Paths are absolute. */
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

/** A hook that is a few entries under `hooks` in a JSON file. */
export interface HookEntries {
  /** warden's entry for each event. */
  entries(command: string): Record<string, object>;
  /** The matchers that earlier releases installed. */
  formerMatchers?: string[];
  /** What a new file needs beside `hooks`. */
  header?: Record<string, unknown>;
}

/** A hook that is a whole file of code. */
export interface HookPlugin {
  text(command: string, target: SetupTarget): string;
  /** How the text begins, by which `setup` knows its own file. */
  firstLine: string;
  isFromEarlierRelease(text: string): boolean;
}

/** Sets WARDEN_AGENT_ID in a file other than the hook's. A value that the user set is left alone. */
export interface VariableFormat {
  /** Returns the same text when the variable is set already. */
  add(text: string, id: string, file: string): string;
  remove(text: string, id: string, file: string): string;
}

/** The settings by which an organisation requires a session. */
export interface ManagedSettings {
  /** What an administrator deploys, around the command line of the hook. */
  text(command: string): string;
  /** Where it goes, and what else the administrator has to know. */
  notes: string[];
  /** The file on this machine that has that hook, if there is one. */
  foundIn(env: Env): string | undefined;
}

export interface HarnessSetup {
  /** Its folder in a project, which shows where the project begins. */
  projectFolder?: string;
  files(target: SetupTarget): SetupFiles;
  hook: HookEntries | HookPlugin;
  variableFormat?: VariableFormat;
  managed?: ManagedSettings;
  /** The setting, and its value, that switches every hook off. */
  offSwitch?: { path: string[]; value: boolean };
  /** Makes a hook's command run in the project's folder, if the harness does not see to that. */
  inProject?(command: string, target: SetupTarget): string;
  /** Throws if creating this instruction file, for any harness, would do this one harm. */
  checkNewInstructions?(file: string, target: SetupTarget): void;
}

export const AGENT_ID = "WARDEN_AGENT_ID";

/** Ends each line that a `VariableFormat` adds. */
export const ADDED_MARK = "# added by warden setup";

/** For a harness that reads a project's settings only from the folder that it is started in. */
export const START_AT_TOP_NOTE =
  "start it in the project's top folder; in a subfolder only a `--user` hook runs";
