import type { Harness } from "../harness.js";

export const copilot: Harness = {
  name: "copilot",
  title: "Copilot CLI",
  program: "copilot",
  markers: [{ variable: "COPILOT_CLI" }],
  defaults: { COPILOT_HOME: "~/.copilot" },
  folders: [
    {
      paths: ["$COPILOT_HOME"],
      inProject: [".copilot", ".github/copilot", ".github/hooks"],
      records: "session-state history-session-state logs",
      foreign: "pkg installed-plugins",
    },
  ],
  credentials: {
    fields: "$XDG_CONFIG_HOME/github-copilot/*.json",
    settings: "$COPILOT_HOME/config.json $COPILOT_HOME/mcp-config.json",
  },
  tools: {
    shell: ["bash"],
    read: ["view"],
    search: ["grep", "rg"],
    edit: ["edit", "create", "str_replace_editor"],
  },
  hook: {
    tell: (message) => ({ type: "progress", message }),
    warn: (additionalContext) => ({ additionalContext }),
    deny: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
  },
  loadSetup: async () => (await import("./setup.js")).copilotSetup,
  session: {
    loadRoute: async () => (await import("./route.js")).planCopilot,
    programFile: /\/@github\/copilot\/(npm-loader|index)\.js$/,
    launch: { direct: ["login", "update", "version", "mcp", "plugin", "completion", "help"] },
    conversationHeader: "x-client-session-id",
    resume: "--resume=",
    transcripts: {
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
      relatedId: /-copilot-tool-output-\d+-([\da-f-]{36})\.txt/g,
      liveSign: "session-state/ID/inuse.*.lock",
    },
  },
};
