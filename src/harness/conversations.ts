// A session's conversations: which one a request belongs to, and how to resume and clean it.
import { expandPattern } from "../credentials/path-patterns.js";
import type { Conversation } from "../model/session.js";
import type { Cleaning, Conversations, Masking } from "../transcripts/clean.js";
import type { Harness } from "./harness.js";
import { HARNESSES } from "./harnesses.js";

/** An id is put into paths and printed, so it may hold only these characters. */
export const CONVERSATION_ID = /^\w[\w-]{0,127}$/;

const harnessNamed = (name: string): Harness | undefined =>
  HARNESSES.find((harness) => harness.name === name);

export function conversationsIn(headers: Readonly<Record<string, unknown>>): Conversation[] {
  return HARNESSES.flatMap(({ name, session }) => {
    const id = headers[session?.conversationHeader ?? ""];
    return typeof id === "string" ? { harness: name, id } : [];
  });
}

export function resumeCommand({ harness, id }: Conversation): string {
  const { program = harness, session } = harnessNamed(harness) ?? {};
  return `${program} ${session?.resume ?? ""}${id}`;
}

/** Never throws for a bad file. A second run changes nothing. */
export async function cleanTranscripts(
  conversations: Conversations,
  masking: Masking,
): Promise<Cleaning> {
  const harness = harnessNamed(conversations.harness);
  if (!harness?.session) return { cleaned: [], kept: [], left: [] };
  const { Cleaner } = await import("../transcripts/clean.js");

  const storage = {
    patterns: harness.session.transcripts,
    folders: harness.folders
      .flatMap(({ paths }) => paths)
      .flatMap((path) => expandPattern(path, conversations.env, harness.defaults)),
    bunProgram: HARNESSES.find(({ session }) => session?.embedsBun)?.program,
  };
  return new Cleaner(conversations, storage, masking).run();
}
