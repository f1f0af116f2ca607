import { below } from "../../scan/folders.js";
import type { Harness } from "../harness.js";

export const cursor: Harness = {
  name: "cursor",
  title: "Cursor",
  program: "cursor-agent",
  markers: [{ variable: "CURSOR_AGENT" }],
  folders: (env) => [
    {
      inHome: [".cursor", ".config/cursor"],
      moved: [env.CURSOR_CONFIG_DIR, below(env.XDG_CONFIG_HOME, "cursor")],
      inProject: [".cursor"],
      records: "projects chats",
      foreign: "worktrees extensions plugins/cache",
    },
    // The editor's own folder. Outside User it holds only a browser's cache.
    {
      inHome: [".config/Cursor/User", "Library/Application Support/Cursor/User"],
      moved: [below(env.XDG_CONFIG_HOME, "Cursor/User")],
      inProject: [],
      records: "",
      foreign: "History",
    },
  ],
  credentials: { files: { settings: "~/.cursor/mcp.json" } },
  // Some of its events name no tool, so the event's name stands for one.
  tools: { shell: ["Shell", "beforeShellExecution"], read: ["beforeReadFile"], search: ["Grep"] },
  hook: {
    eventKey: "cursor_version",
    searchShowsLines: true,
    deny: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
    // It can take silence for invalid JSON, and block the command.
    pass: {},
  },
  loadSetup: async () => (await import("./setup.js")).cursorSetup,
};
