// How a harness describes the files that make up a conversation.

/**
 * A pattern starts in one of the harness's folders, or with `TMP` in a temporary one. `ID` is a conversation's
 * id, and `ID8` its first eight characters. A folder stands for all in it. A pattern with no id names what
 * conversations share, and matches only what has changed since the session began.
 */
export interface TranscriptPatterns {
  /** What a conversation's id looks like, if it is no UUID. */
  id?: RegExp;
  records: string[];
  /** Names a temporary folder of the harness's own. */
  temporaryVariable?: string;
  /** SQLite files whose rows name their conversation in a column. */
  databases?: string[];
  /** Tables in those that must not be changed. */
  keptTables?: string[];
  /** Files that the harness writes back into the project, or runs. They must keep their values. */
  copies?: string[];
  /** Git folders that hold such copies. */
  repositories?: string[];
  /** Fields of a record that hold such copies, each as its last two keys. */
  copyFields?: string[];
  /** Finds the id of a subagent, of a fork's parent or of a saved output in a record. */
  relatedId?: RegExp;
  /** What a process leaves while it has the conversation open. */
  liveSign?: string;
  /** Whether other files hold byte offsets into the records. */
  keepsLength?: boolean;
}

export const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** Where and how one harness keeps its conversations on this machine. */
export interface TranscriptStorage {
  patterns: TranscriptPatterns;
  /** The folders that the patterns start in. */
  folders: readonly string[];
  /** A program that runs scripts as Bun does, for when there is no other SQLite. */
  bunProgram: string | undefined;
}
