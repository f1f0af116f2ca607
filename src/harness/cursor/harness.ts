import type { Harness } from "../harness.js";

export const cursor: Harness = {
  name: "cursor",
  title: "Cursor",
  program: "cursor-agent",
  markers: [{ variable: "CURSOR_AGENT" }],
  folders: [
    {
      paths: ["$CURSOR_CONFIG_DIR", "~/.cursor", "$XDG_CONFIG_HOME/cursor", "~/.config/cursor"],
      inProject: [".cursor"],
      records: "projects chats",
      foreign: "worktrees extensions plugins/cache",
    },
    // The editor's own folder. Outside User it holds only a browser's cache.
    {
      paths: [
        "$XDG_CONFIG_HOME/Cursor/User",
        "~/.config/Cursor/User",
        "~/Library/Application Support/Cursor/User",
      ],
      inProject: [],
      records: "",
      foreign: "History",
    },
  ],
  credentials: { settings: "~/.cursor/mcp.json" },
  // Some of its events name no tool, so the event's name stands for one.
  tools: { shell: ["Shell", "beforeShellExecution"], read: ["beforeReadFile"], search: ["Grep"] },
  hook: {
    eventKey: "cursor_version",
    searchShowsLines: true,
    deny: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
    // It can take silence for invalid JSON, and block the command.
    pass: {},
    promptEvent: "beforeSubmitPrompt",
    stopPrompt: (reason) => ({ continue: false, user_message: reason }),
    contentEvent: "beforeReadFile",
    outputs: [
      {
        event: "postToolUse",
        key: "tool_output",
        isEncoded: true,
        canReplace: (tool) => tool.startsWith("MCP:"),
        answer: ({ output, note }) => ({
          // It takes only an object.
          updated_mcp_tool_output:
            typeof output === "string" ? { content: [{ type: "text", text: output }] } : output,
          additional_context: note,
        }),
      },
    ],
  },
  loadSetup: async () => (await import("./setup.js")).cursorSetup,
};
