// Which files make up a conversation in each harness.

/**
 * A pattern starts in one of the harness's folders, or with `TMP` in a temporary one. `ID` is a conversation's
 * id, and `ID8` its first eight characters. A folder stands for all in it. A pattern with no id names what
 * conversations share, and matches only what has changed since the session began.
 */
export interface TranscriptPatterns {
  id: RegExp;
  records: string[];
  /** Their rows name a conversation in a column. */
  databases?: string[];
  /** What the harness writes back into the project, or runs. A marker there would take a value's place. */
  copies?: string[];
  /** Git folders that hold such copies. */
  repositories?: string[];
  /** The same, as the last two keys of a field in a record. */
  copyFields?: string[];
  /** Finds the id of a subagent, of a fork's parent or of a saved output in a record. */
  relative?: RegExp;
  /** What a process leaves while it has the conversation open. */
  liveSign?: string;
  /** Whether other files hold byte offsets into the records. */
  keepsLength?: boolean;
}

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

export const LAYOUTS: Partial<Record<string, TranscriptPatterns>> = {
  claude: {
    id: UUID,
    records: [
      "projects/*/ID.jsonl",
      "projects/*/ID",
      "debug/ID.txt",
      "tasks/ID",
      "TMP/claude-*/*/ID/tasks",
      "history.jsonl",
      "paste-cache",
    ],
    copies: ["file-history/ID", "session-env/ID", "shell-snapshots"],
    relative: /"forkedFrom":\{"sessionId":"([\da-f-]{36})"/g,
    liveSign: "sessions/*.json",
  },
  codex: {
    id: UUID,
    records: [
      "sessions/*/*/*/rollout-*ID*",
      "archived_sessions/rollout-*ID*",
      "shell_snapshots/ID.*",
      "history.jsonl",
      "session_index.jsonl",
      "log",
    ],
    databases: ["*.sqlite"],
    relative:
      /"(?:forked_from_id|agent_thread_id|new_thread_id|history_base":\{"thread_id)":"([\da-f-]{36})"/g,
    liveSign: "thread-writer-locks/ID.lock",
    keepsLength: true,
  },
  gemini: {
    id: /^[\w-]{1,128}$/,
    records: [
      "tmp/*/chats/session-*-ID8.json*",
      "tmp/*/chats/ID",
      "tmp/*/tool-outputs/session-ID",
      "tmp/*/logs.json",
      "tmp/*/shell_history",
      "tmp/*/checkpoint-*.json",
    ],
    copies: ["tmp/*/checkpoints"],
    repositories: ["history/*/.git"],
    copyFields: ["resultDisplay.originalContent", "resultDisplay.newContent"],
    relative: /"(?:agentId|sessionId)":"([\da-f-]{36})"/g,
  },
  copilot: {
    id: UUID,
    records: [
      "session-state/ID/events.jsonl",
      "session-state/ID/workspace.yaml",
      "session-state/ID/checkpoints",
      "session-state/ID/rewind-file-snapshots/index.json",
      "TMP/*-copilot-tool-output-*-ID.txt",
      "command-history-state.json",
      "logs",
    ],
    databases: ["session-store.db"],
    copies: ["session-state/ID/rewind-file-snapshots/backups", "session-state/ID/files"],
    relative: /-copilot-tool-output-\d+-([\da-f-]{36})\.txt/g,
    liveSign: "session-state/ID/inuse.*.lock",
  },
  opencode: {
    id: /^ses_\w{1,128}$/,
    records: ["tool-output/ID", "prompt-history.jsonl", "log"],
    databases: ["opencode*.db"],
    repositories: ["snapshot/*/*"],
    relative: /"(?:sessionId":"|outputPath":"[^"]*\/)((?:ses|tool)_\w+)"/g,
  },
};
