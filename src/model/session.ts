import type { ModelProvider } from "./hosts/model-hosts.js";
import { usageError } from "./errors.js";

/** It begins with the time of the start, so that `undo` can place it on any machine. */
export function newSessionId(start: Date, random: string): string {
  return `${start.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}-${random}`;
}

/** In milliseconds. */
export function startOfSession(id: string): number {
  const time = id.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)-\w+$/, "$1-$2-$3T$4:$5:$6Z");
  if (time !== id && Date.parse(time) > 0) return Date.parse(time);
  throw usageError("that is not a session's id", "find it with `warden audit --event session`");
}

/** A call of a tool, as a harness's hook is told of it. */
export interface ToolUse {
  id?: string;
  /** The turn, for a call whose id the harness made up, so that the id is in no reply of the model. */
  turn?: string;
  name: string;
  /** As JSON. */
  input: string;
}

/** What a session's filter has seen so far. */
export interface FilterState {
  harness: string;
  requests: number;
  /** Tool calls that the hook found to have come through the filter, and those that it stopped. */
  confirmed: number;
  stopped: number;
}

export interface Conversation {
  harness: string;
  id: string;
}

/** What a hook tells its session's filter of a prompt or a tool call. */
export interface HookQuestion {
  /** Absent for a prompt. */
  use?: ToolUse;
  conversation?: Conversation;
  cwd: string;
  /** The files with a secret that the call would print. */
  files: string[];
}

export interface HookAdvice {
  /** Those of the files whose secrets the filter hides. */
  maskedFiles: string[];
  /** Why the filter could not restore an edit's values. Unless `isCertain`, this matters only if the edit adds a marker. */
  edit?: { problem: string; isCertain: boolean };
  /** For a prompt: why it must stop, and what the person should know. */
  unclean?: string;
  notice?: string;
}

/** What the broker may ask of a session's filter. */
export interface FilterWatch {
  state: FilterState;
  hasRelayed(use: ToolUse): boolean;
  advise(question: HookQuestion): Promise<HookAdvice>;
}

/** A lane or a file whose secrets the filter does not know. */
export type Unread = [what: string, cause: string];

/** What a harness needs of the session's proxy. */
export interface ProxyTerms {
  providers: ModelProvider[];
  /** Further addresses to filter, as URLs. Only a URL's scheme, host and port count. */
  gateways: string[];
  hasNoHook?: true;
}

export interface OpenProxy {
  /** With its password. */
  address: string;
  /** The certificate that its clients must trust, in PEM. */
  authority: string;
}
