// How each harness resumes, forks and rewinds, and what it leaves on disk.
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { driver as claude } from "../drivers/claude.js";
import { driver as codex } from "../drivers/codex.js";
import { driver as copilot } from "../drivers/copilot.js";
import { driver as gemini } from "../drivers/gemini.js";
import { driver as opencode } from "../drivers/opencode.js";
import type { Driver, Project } from "./leaks.js";
import type { Protocol, ToolCall } from "./model.js";
import type { openTerminal } from "./terminal.js";

export interface Recorder extends Driver {
  /** Finds the main conversation's id in a path under the home folder, or in the harness's log. */
  idPattern: RegExp;
  subagent: ToolCall;
  /** These turn the arguments for one prompt into those for another kind of start. */
  resume(args: string[], id: string): string[];
  fork?(args: string[], id: string): string[];
  /** Gets past its first questions, and returns the flags of its full-screen interface. */
  fullScreen(project: Project, env: Record<string, string>, address: string): string[];
  /** What that shows once it takes a prompt. */
  ready: string;
  compact: { command: string; done: string };
  /** Takes the files back to before the last prompt. */
  rewind?(terminal: Terminal): Promise<void>;
}

type Terminal = ReturnType<typeof openTerminal>;

/** Keys that come at once are taken for pasted text. */
async function press(terminal: Terminal, ...keys: string[]) {
  for (const key of keys) {
    await setTimeout(700);
    terminal.type(key);
  }
}

export const enter = (terminal: Terminal, text: string) => press(terminal, text, "\r");

const UP = "\x1b[A";
const DOWN = "\x1b[B";

const task = { description: "Look", prompt: "Look at it" };

/** The protocol, with the text of its replies changed. */
const amended =
  (protocol: Protocol, amend: (reply: string, request: string) => string): Protocol =>
  (request, response, next) => {
    const write = response.write.bind(response);
    response.write = (text) => write(amend(text, request.body));
    protocol(request, response, next);
  };

export const RECORDERS: Recorder[] = [
  {
    ...claude,
    idPattern: /projects\/[^/]+\/([\w-]{36})\.jsonl/g,
    subagent: {
      tool: "Agent",
      input: { ...task, subagent_type: "general-purpose", run_in_background: false },
    },
    resume: (args, id) => ["--resume", id, ...args],
    fork: (args, id) => ["--resume", id, "--fork-session", ...args],
    fullScreen({ write, home, project }, env) {
      const answers = {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY.slice(-20)] },
        projects: { [project]: { hasTrustDialogAccepted: true } },
      };
      write(join(home, ".claude.json"), JSON.stringify(answers));
      return ["--permission-mode", "acceptEdits"];
    },
    ready: "accept edits",
    compact: { command: "/compact", done: "Compacted" },
    async rewind(terminal) {
      await press(terminal, "/rewind", "\r", UP, "\r");
      await terminal.shows("Restore code");
      await press(terminal, "\r");
    },
  },
  {
    ...codex,
    idPattern: /rollout-.*-([\w-]{36})\.jsonl/g,
    protocol: amended(codex.protocol, (reply, request) =>
      request.includes('"compaction_trigger"')
        ? reply.replace('"type":"message"', '"type":"compaction","encrypted_content":"c2VhbGVk"')
        : reply.replace('"name":"spawn_agent"', '$&,"namespace":"collaboration"'),
    ),
    subagent: { tool: "spawn_agent", input: { task_name: "look", message: task.prompt } },
    resume: (args, id) => args.toSpliced(-1, 0, "resume", id),
    fork: (args, id) => args.toSpliced(-1, 0, "fork", id),
    fullScreen({ write, home, project }, env, address) {
      const trust = `[projects."${project}"]\ntrust_level = "trusted"\n`;
      write(join(home, ".codex/config.toml"), `analytics.enabled = false\n${trust}`);
      const login = { auth_mode: "apikey", OPENAI_API_KEY: env.CODEX_API_KEY };
      write(join(home, ".codex/auth.json"), JSON.stringify(login));
      return ["--no-daemon", "-s", "danger-full-access", "-c", `openai_base_url=${address}/v1`];
    },
    ready: "for shortcuts",
    compact: { command: "/compact", done: "compacted" },
  },
  {
    ...gemini,
    // It compresses only a history that is longer than the summary.
    protocol: amended(gemini.protocol, (reply) => reply.replace('"promptTokenCount":10', "$&000")),
    idPattern: /"sessionId":"([\w-]{36})".*"kind":"main"/g,
    subagent: { tool: "invoke_agent", input: { agent_name: "generalist", prompt: task.prompt } },
    resume: (args, id) => ["--resume", id, ...args],
    fullScreen: () => ["--yolo", "--model", "gemini-2.5-flash"],
    ready: "Type your message",
    compact: { command: "/compress", done: "history compressed" },
    async rewind(terminal) {
      await press(terminal, "/rewind", "\r", UP, "\r");
      await terminal.shows("revert code changes");
      await press(terminal, "\r");
    },
  },
  {
    ...copilot,
    idPattern: /session-state\/([\w-]{36})\/events\.jsonl/g,
    subagent: {
      tool: "task",
      input: { ...task, agent_type: "general-purpose", name: "look", mode: "sync" },
    },
    resume: (args, id) => [`--resume=${id}`, ...args],
    fullScreen: () => ["--allow-all"],
    ready: "commands",
    compact: { command: "/compact", done: "Compaction completed" },
    async rewind(terminal) {
      await press(terminal, "/rewind", "\r", "\r");
      await terminal.shows("Conversation + files");
      await press(terminal, DOWN, "\r", "\r");
    },
  },
  {
    ...opencode,
    idPattern: /\bid=(ses_\w+)/g,
    subagent: { tool: "task", input: { ...task, subagent_type: "general" } },
    resume: (args, id) => [...args, "--session", id],
    fork: (args, id) => [...args, "--session", id, "--fork"],
    fullScreen: () => ["--auto", "--model", "own/m"],
    ready: "Ask anything",
    compact: { command: "/compact", done: "Compaction" },
    rewind: (terminal) => enter(terminal, "/undo"),
  },
];

/** All in the home and temporary folders, but for the programs that a harness unpacks there. */
function filesOf({ home, temp }: Project): string[] {
  const under = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory())
        return ["pkg", "node-compile-cache"].includes(entry.name) ? [] : under(path);
      return entry.isFile() && lstatSync(path).size < 10_000_000 ? path : [];
    });
  return [home, temp].flatMap(under);
}

/** A full-text index keeps words in lower case. */
export function filesHolding(project: Project, values: string[]): string[] {
  return filesOf(project).filter((file) => {
    const text = readFileSync(file, "latin1").toLowerCase();
    return values.some((value) => text.includes(value.toLowerCase()));
  });
}

/** Oldest first, as Codex names its files and OpenCode writes its log. */
export function idsOf({ idPattern }: Recorder, project: Project): string[] {
  const texts = filesOf(project)
    .sort()
    .map((file) =>
      /opencode\.log$|chats\/session-/.test(file) ? readFileSync(file, "utf8") : file,
    );
  return [...new Set([...texts.join("\n").matchAll(idPattern)].map(([, id]) => id))];
}
