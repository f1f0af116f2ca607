import type { Harness } from "../harness.js";
import { CALLS_RATING } from "./protocol.js";

export const gemini: Harness = {
  name: "gemini",
  title: "Gemini CLI",
  program: "gemini",
  markers: [{ variable: "GEMINI_CLI" }],
  defaults: { GEMINI_CLI_HOME: "~" },
  folders: [
    {
      paths: ["$GEMINI_CLI_HOME/.gemini"],
      inProject: [".gemini"],
      records: "tmp",
      foreign: "worktrees extensions tmp/bin",
    },
  ],
  credentials: {
    fields: `$GEMINI_CLI_HOME/.gemini/oauth_creds.json
        $GEMINI_CLI_HOME/.gemini/mcp-oauth-tokens.json`,
    settings: "$GEMINI_CLI_HOME/.gemini/settings.json",
    dotenv: "$GEMINI_CLI_HOME/.env $GEMINI_CLI_HOME/.gemini/.env",
  },
  tools: {
    shell: ["run_shell_command"],
    read: ["read_file", "read_many_files"],
    wideSearch: ["grep_search"],
    edit: ["replace", "write_file"],
    editAndShow: ["replace"],
  },
  hook: { promptEvent: "BeforeAgent", deny: (reason) => ({ decision: "deny", reason }) },
  loadSetup: async () => (await import("./setup.js")).geminiSetup,
  session: {
    loadRoute: async () => (await import("./route.js")).planGemini,
    programFile: /\/@google\/gemini-cli\/(bundle\/gemini|dist\/index)\.js$/,
    launch: { direct: ["mcp", "extensions"] },
    saveFiles: async (folder) => (await import("./linked-home.js")).saveLinkedHome(folder),
    // Under VS Code, it has the second name in every mode.
    callList: { userAgent: /\b(GeminiCLI-acp|CloudCodeVSCode)\b/, category: CALLS_RATING },
    resume: "--resume ",
    transcripts: {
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
      relatedId: /"(?:agentId|sessionId)":"([\da-f-]{36})"/g,
    },
    whyNotIsolated:
      "the parent copies what Gemini CLI saves into your home folder, which would lead out of the sandbox",
  },
};
