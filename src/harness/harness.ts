// What warden knows of a harness. Each harness has a folder, whose harness.ts is this description.
// Every call of warden loads all descriptions, so one holds only data, and loads the rest by import().
import type { CredentialPlaces } from "../credentials/places.js";
import type { AgentMarker } from "../model/caller.js";
import type { Env } from "../os/folders.js";
import type { HarnessFolders } from "../scan/places.js";
import type { TranscriptPatterns } from "../transcripts/patterns.js";
import type { HarnessSetup } from "./harness-setup.js";
import type { PlanRoute } from "./routes/route.js";

/** It inherits `folders`, for `scan` and the transcripts, `credentials`, and the `defaults` of both. */
export interface Harness extends HarnessFolders, CredentialPlaces {
  name: string;
  title: string;
  /** The command that starts it. */
  program: string;
  /** The variables by which warden recognises its agent. */
  markers: Omit<AgentMarker, "id">[];
  tools: Partial<Record<ToolKind, string[]>>;
  hook: HookProtocol;
  loadSetup(): Promise<HarnessSetup>;
  /** Absent if a session cannot filter its model requests. */
  session?: SessionSupport;
}

export type FilteredHarness = Harness & { session: SessionSupport };

export type ToolKind =
  | "shell"
  | "read"
  | "search"
  /** A search that by default ignores letter case, and prints many lines around each match. */
  | "wideSearch"
  /** Writes a file. In a session, only these and `patchShell` get the values behind markers. */
  | "edit"
  /** An edit that answers with the file's text. */
  | "editAndShow"
  /** A shell tool whose `apply_patch` commands the harness applies itself. */
  | "patchShell";

/** How `warden hook` reads the harness's events and answers them. */
export interface HookProtocol {
  /** The name of the event for a prompt. */
  promptEvent?: string;
  /** A key that only its events have, for a harness that also runs the hooks of another. */
  eventKey?: string;
  /** Its search tool prints the matching lines by default, and not only the files' names. */
  searchShowsLines?: boolean;
  /** The answer that stops a tool call. */
  deny(reason: string): object;
  /** The answer that shows the person a message, if that is not `systemMessage`. */
  tell?(message: string): object;
  /** The answer that tells the model something and decides nothing, if there is one. */
  warn?(text: string): object;
  /** The answer that leaves the decision to the harness, if silence does not. */
  pass?: object;
  /** The answer that stops a prompt, if that is not `decision: "block"`. */
  stopPrompt?(reason: string): object;
  /** The event before a read that has the file's `content`. */
  contentEvent?: string;
  /** Names the folder that the agent started in. */
  projectVariable?: string;
  outputs?: OutputProtocol[];
  shell?: ShellProtocol;
}

/** An event that follows a tool call. */
export interface OutputProtocol {
  event: string;
  /** Where the event has the tool's result, and whether that is JSON inside a string. */
  key: string;
  isEncoded?: boolean;
  canReplace(tool: string): boolean;
  /** `output` replaces the result, `note` is for the model, and `warning` for the person. */
  answer(parts: { output?: unknown; note: string; warning?: string }): object;
  /** The answer that keeps a result from the model when its event cannot be read. */
  stop?(reason: string): object;
}

/** The event at which the harness's later commands can be put behind a masker. */
export interface ShellProtocol {
  event: string;
  /** `warden` is the words that start warden. Resolves to whether it did so. */
  mask(env: Env, warden: readonly string[], project: string): Promise<boolean>;
}

export interface SessionSupport {
  loadRoute(): Promise<PlanRoute>;
  /** Matches the real path of its program or script, which editors and libraries start under other names. */
  programFile: RegExp;
  launch: LaunchFacts;
  /** Copies out what the harness saved in a route's folder, before that folder is removed. */
  saveFiles?(folder: string): Promise<void>;
  /** The header of a model request that names its conversation. */
  conversationHeader?: string;
  /** For a mode in which its hook sees only a reply's safety ratings: the filter lists the tool calls in one. */
  callList?: { userAgent: RegExp; category: string };
  /** The argument that resumes a conversation, up to the id. */
  resume: string;
  transcripts: TranscriptPatterns;
  /** Its program runs scripts as Bun does, so it can stand in for a missing SQLite. */
  embedsBun?: boolean;
  /** Why `--isolate` cannot be used with it. */
  whyNotIsolated?: string;
  /** Set in every isolated session, since a shell inside may start this harness. */
  isolationVariables?: Env;
  /** Set wherever it may go through the proxy. */
  proxyVariables?: Env;
}

/** What `setup --always` needs to know. */
export interface LaunchFacts {
  /** Subcommands that call no model, and so need no session. A harness may take an unknown word for a prompt. */
  direct: string[];
  vsCode?: {
    extension: string;
    /** Names the program that the extension starts. */
    setting: string;
    /** The extension's own copy of the harness comes as the first argument. */
    passesProgram?: true;
  };
  /** The program between an ACP editor and the harness, and its variable for the harness's path. */
  acpAdapter?: { name: RegExp; variable: string };
}
