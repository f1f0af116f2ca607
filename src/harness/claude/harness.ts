import type { Harness } from "../harness.js";
import { CLAUDE_PROTOCOL, PROXY_VARIABLES } from "./protocol.js";

export const claude: Harness = {
  name: "claude",
  title: "Claude Code",
  program: "claude",
  markers: [
    { variable: "CLAUDE_CODE_CHILD_SESSION" },
    { variable: "CLAUDECODE", isAlsoInTerminals: true },
  ],
  defaults: { CLAUDE_CONFIG_DIR: "~/.claude" },
  folders: [
    {
      paths: ["$CLAUDE_CONFIG_DIR"],
      inProject: [".claude", ".mcp.json"],
      // It has backups beside it.
      homeFilePrefix: ".claude.json",
      // Not file-history: a rewind copies that back over the project's own files.
      records: "projects paste-cache shell-snapshots session-env debug todos tasks plans",
      foreign: "worktrees local downloads plugins/cache plugins/marketplaces plugins/repos",
    },
  ],
  credentials: {
    fields: "$CLAUDE_CONFIG_DIR/.credentials.json",
    settings: "~/.claude.json $CLAUDE_CONFIG_DIR/.claude.json $CLAUDE_CONFIG_DIR/settings.json",
  },
  tools: {
    shell: ["Bash", "Monitor"],
    read: ["Read"],
    search: ["Grep"],
    edit: ["Edit", "MultiEdit", "Write"],
  },
  hook: CLAUDE_PROTOCOL,
  loadSetup: async () => (await import("./setup.js")).claudeSetup,
  session: {
    loadRoute: async () => (await import("./route.js")).planClaude,
    programFile:
      /\/claude\.exe$|\/claude\/versions\/[\d.]+$|\/(@anthropic-ai|resources)\/claude-[\w-]+\/cli\.js$/,
    launch: {
      direct: [
        ...["auth", "setup-token", "install", "update", "upgrade", "doctor"],
        // `mcp serve` and `plugin eval` run an agent.
        ...["mcp add", "mcp add-json", "mcp get", "mcp list", "mcp remove"],
        ...["mcp login", "mcp logout"],
        ...["plugin install", "plugin uninstall", "plugin update", "plugin list"],
        ...["plugin enable", "plugin disable", "plugin marketplace"],
      ],
      vsCode: {
        extension: "anthropic.claude-code",
        setting: "claudeCode.claudeProcessWrapper",
        passesProgram: true,
      },
      acpAdapter: { name: /\bclaude-(agent-|code-)?acp\b/, variable: "CLAUDE_CODE_EXECUTABLE" },
    },
    conversationHeader: "x-claude-code-session-id",
    resume: "--resume ",
    transcripts: {
      records: [
        "projects/*/ID.jsonl",
        "projects/*/ID",
        "debug/ID.txt",
        "tasks/ID",
        "TMP/claude-*/*/ID/tasks",
        "history.jsonl",
        "paste-cache",
      ],
      temporaryVariable: "CLAUDE_CODE_TMPDIR",
      copies: ["file-history/ID", "session-env/ID", "shell-snapshots"],
      relatedId: /"forkedFrom":\{"sessionId":"([\da-f-]{36})"/g,
      liveSign: "sessions/*.json",
    },
    // Its daemon would run commands outside the sandbox.
    isolationVariables: { CLAUDE_CODE_DISABLE_AGENT_VIEW: "1" },
    proxyVariables: PROXY_VARIABLES,
  },
};
