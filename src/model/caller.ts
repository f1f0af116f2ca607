export interface Agent {
  kind: "agent";
  id: string;
  /** The variable that marked the caller as an agent. */
  marker: string;
  agentClass: string | undefined;
  /** The session that it works in, and the person who started that. */
  within?: { session: string; person: string };
}

export interface Person {
  kind: "person";
  id: string;
}

export type Caller = Agent | Person;

/** Each harness's own variable, with the id that its agent gets when it gives none. */
export const HARNESS_MARKERS: Readonly<Record<string, string>> = {
  CLAUDE_CODE_CHILD_SESSION: "claude",
  CODEX_THREAD_ID: "codex",
  GEMINI_CLI: "gemini",
  CURSOR_AGENT: "cursor",
  COPILOT_CLI: "copilot",
  OPENCODE: "opencode",
  AI_AGENT: "agent",
};
