// How each harness names a conversation in its requests, and resumes one.
import type { Conversation } from "../model/session.js";

const HARNESSES: Record<string, { header?: string; resume: string }> = {
  claude: { header: "x-claude-code-session-id", resume: "--resume " },
  codex: { header: "thread-id", resume: "resume " },
  gemini: { resume: "--resume " },
  copilot: { header: "x-client-session-id", resume: "--resume=" },
  opencode: { header: "x-opencode-session-id", resume: "--session " },
};

export const isFiltered = (harness: string): boolean => Object.hasOwn(HARNESSES, harness);

/** An id goes into paths and onto the terminal. */
export const CONVERSATION_ID = /^\w[\w-]{0,127}$/;

export function conversationsIn(headers: Readonly<Record<string, unknown>>): Conversation[] {
  return Object.entries(HARNESSES).flatMap(([harness, { header = "" }]) => {
    const id = headers[header];
    return typeof id === "string" ? { harness, id } : [];
  });
}

export function resumeCommand({ harness, id }: Conversation): string {
  return `${harness} ${HARNESSES[harness]?.resume ?? ""}${id}`;
}
