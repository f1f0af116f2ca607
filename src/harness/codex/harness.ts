import { CLAUDE_PROTOCOL } from "../claude/protocol.js";
import type { Harness } from "../harness.js";

export const codex: Harness = {
  name: "codex",
  title: "Codex",
  program: "codex",
  markers: [{ variable: "CODEX_THREAD_ID" }],
  defaults: { CODEX_HOME: "~/.codex" },
  folders: [
    {
      paths: ["$CODEX_HOME", "$CODEX_SQLITE_HOME"],
      inProject: [".codex"],
      records: "sessions archived_sessions shell_snapshots log",
      foreign: "worktrees packages vendor_imports plugins/cache",
    },
  ],
  credentials: {
    fields: "$CODEX_HOME/auth.json",
    settings: "$CODEX_HOME/config.toml",
    dotenv: "$CODEX_HOME/.env",
  },
  tools: { shell: ["Bash"], patchShell: ["exec_command", "shell_command"] },
  hook: CLAUDE_PROTOCOL,
  loadSetup: async () => (await import("./setup.js")).codexSetup,
  session: {
    loadRoute: async () => (await import("./route.js")).planCodex,
    programFile: /\/@openai\/codex\/bin\/codex\.js$|\/codex-\w+-(unknown-linux-\w+|apple-darwin)$/,
    launch: {
      direct: ["login", "logout", "update", "mcp", "plugin", "features", "completion", "help"],
      vsCode: { extension: "openai.chatgpt", setting: "chatgpt.cliExecutable" },
      // Zed's earlier adapter of that name has Codex built in.
      acpAdapter: { name: /(?<!@zed-industries\/)\bcodex-acp\b/, variable: "CODEX_PATH" },
    },
    conversationHeader: "thread-id",
    resume: "resume ",
    transcripts: {
      records: [
        "sessions/*/*/*/rollout-*ID*",
        "archived_sessions/rollout-*ID*",
        "shell_snapshots/ID.*",
        "history.jsonl",
        "session_index.jsonl",
        "log",
      ],
      databases: ["*.sqlite"],
      relatedId:
        /"(?:forked_from_id|agent_thread_id|new_thread_id|history_base":\{"thread_id)":"([\da-f-]{36})"/g,
      liveSign: "thread-writer-locks/ID.lock",
      keepsLength: true,
    },
  },
};
