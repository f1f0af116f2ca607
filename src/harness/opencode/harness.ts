import { CLAUDE_PROTOCOL } from "../claude/protocol.js";
import type { Harness } from "../harness.js";

export const opencode: Harness = {
  name: "opencode",
  title: "OpenCode",
  program: "opencode",
  markers: [{ variable: "OPENCODE" }],
  folders: [
    {
      paths: [
        "$OPENCODE_CONFIG_DIR",
        "$OPENCODE_CONFIG",
        "~/.opencode",
        "$XDG_DATA_HOME/opencode",
        "~/.local/share/opencode",
        "$XDG_CONFIG_HOME/opencode",
        "~/.config/opencode",
        "$XDG_STATE_HOME/opencode",
        "~/.local/state/opencode",
      ],
      inProject: [".opencode", "opencode.json", "opencode.jsonc"],
      records: "storage tool-output log",
      foreign: "worktree snapshot bin",
    },
  ],
  credentials: { fields: "$XDG_DATA_HOME/opencode/auth.json" },
  tools: {
    shell: ["bash"],
    read: ["read"],
    search: ["grep"],
    edit: ["edit", "multiedit", "write"],
  },
  hook: { ...CLAUDE_PROTOCOL, searchShowsLines: true },
  loadSetup: async () => (await import("./setup.js")).openCodeSetup,
  session: {
    loadRoute: async () => (await import("./route.js")).planOpenCode,
    programFile: /\/opencode-ai\/bin\/\.?opencode(\.exe)?$/,
    launch: {
      direct: ["auth", "providers", "upgrade", "uninstall", "mcp", "models", "stats", "completion"],
    },
    conversationHeader: "x-opencode-session-id",
    resume: "--session ",
    transcripts: {
      id: /^ses_\w{1,128}$/,
      // At times it saves a long output that no record names.
      records: ["tool-output/ID", "tool-output", "prompt-history.jsonl", "log"],
      databases: ["opencode*.db"],
      // OpenCode needs the secret there to take a shared conversation down.
      keptTables: ["session_share"],
      repositories: ["snapshot/*/*"],
      relatedId: /"(?:sessionId":"|outputPath":"[^"]*\/)((?:ses|tool)_\w+)"/g,
    },
    embedsBun: true,
  },
};
