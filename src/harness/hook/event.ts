import { resolve } from "node:path";
import { WardenError } from "../../model/errors.js";
import type { Conversation, ToolUse } from "../../model/session.js";
import { CONVERSATION_ID } from "../conversations.js";

/** What the agent is about to do. A file tool is given as the command that would print the same. */
export type ToolCall = { cwd: string } & (
  | { kind: "shell"; command: string }
  | { kind: "read" | "edit" | "search"; tool: string; command: string[]; paths: string[] }
  | { kind: "other" }
);

// One reader serves every harness, since Copilot and Cursor also send their events to Claude Code's hook.
const SHELL_TOOL = /^(bash|shell|monitor|run_shell_command|beforeShellExecution)$/i;
const READ_TOOL = /^(read|view|read_file|read_many_files|beforeReadFile)$/i;
const SEARCH_TOOL = /^(grep|rg|grep_search)$/i;
/** Gemini's, which answers with the file's text. */
const EDIT_TOOL = /^replace$/;

const GEMINI_CONTEXT = 50;

type JsonObject = Record<string, unknown>;

function asJsonObject(data: unknown): JsonObject {
  try {
    const parsed: unknown = typeof data === "string" ? JSON.parse(data) : data;
    if (typeof parsed === "object" && parsed !== null && !Array.isArray(parsed))
      return parsed as JsonObject;
  } catch {
    // The parser's message would quote the event.
  }
  const hint = "a harness runs this command and pipes its event in; install it with `warden setup`";
  throw new WardenError("unexpected", "the hook's input is not a JSON object", hint);
}

const texts = (...values: unknown[]): string[] =>
  values.flat().filter((value): value is string => typeof value === "string" && value !== "");

export function parseEvent(bytes: Uint8Array): JsonObject {
  return asJsonObject(new TextDecoder().decode(bytes));
}

/** Copilot names no event. */
export function isPromptEvent(event: JsonObject): boolean {
  const [name] = texts(event.hook_event_name, event.tool_name, event.toolName);
  return name === undefined ? "prompt" in event : /^(?:UserPromptSubmit|BeforeAgent)$/.test(name);
}

export function folderOf(event: JsonObject, fallbackCwd: () => string): string {
  return texts(event.cwd, event.workspace_roots)[0] ?? fallbackCwd();
}

/** With `showsLines`, the harness's search tool prints the matching lines unless it is told otherwise. */
export function toolCallOf(
  event: JsonObject,
  fallbackCwd: () => string,
  showsLines = false,
): ToolCall {
  // Cursor's events name no tool, and hold the input at their top level.
  const fallbackTool = "command" in event ? "shell" : "read";
  const [tool = fallbackTool] = texts(event.tool_name, event.toolName, event.hook_event_name);
  const base = folderOf(event, fallbackCwd);
  if (![SHELL_TOOL, READ_TOOL, SEARCH_TOOL, EDIT_TOOL].some((kind) => kind.test(tool)))
    return { kind: "other", cwd: base };
  const input = asJsonObject(event.tool_input ?? event.toolArgs ?? event);
  if (SHELL_TOOL.test(tool)) {
    const [folder = "."] = texts(input.dir_path, input.workdir, input.cwd);
    return { kind: "shell", command: texts(input.command).join(" "), cwd: resolve(base, folder) };
  }
  const paths = texts(input.file_path, input.filePath, input.path, input.paths, input.dir_path);
  if (EDIT_TOOL.test(tool)) return { kind: "edit", tool, command: ["cat"], paths, cwd: base };
  if (READ_TOOL.test(tool)) {
    // `include` holds patterns and folders.
    const below = (path: string): string => `${path.replace(/\/?\*\*$/, "") || "."}/**/*`;
    paths.push(...texts(input.include).flatMap((path) => [path, below(path)]));
    // Some harnesses count the offset from 0 and others from 1, so the range covers both.
    const offset = Number(input.offset ?? 0);
    const limit = Number(input.limit);
    const command =
      /^read$/i.test(tool) && limit > 0 ? ["sed", "-ne", `${offset},${offset + limit}p`] : ["cat"];
    return { kind: "read", tool, command, paths, cwd: base };
  }
  const isGemini = tool === "grep_search";
  const [mode = showsLines || isGemini ? "content" : "files"] = texts(input.output_mode);
  if (mode !== "content" || input.names_only === true) return { kind: "other", cwd: base };
  const around = ["-A", "-B", "-C", "context", "before", "after"].map(
    (key) => Number(input[key]) || 0,
  );
  // Gemini adds lines around a few matches by itself.
  const command = ["rg", "--hidden", `-C${Math.max(isGemini ? GEMINI_CONTEXT : 0, ...around)}`];
  if (input.fixed_strings === true) command.push("-F");
  if (input.multiline === true) command.push("-U");
  if (isGemini ? input.case_sensitive !== true : (input["-i"] ?? input.case_insensitive))
    command.push("-i");
  command.push("-e", texts(input.pattern).join(), ...texts(input.type).map((type) => `-t${type}`));
  command.push(
    ...texts(input.glob, input.include_pattern, input.include).map((glob) => `-g${glob}`),
  );
  return { kind: "search", tool, command, paths, cwd: base };
}

export function toolUseOf(event: JsonObject): ToolUse {
  const [id] = texts(event.tool_use_id, event.toolCallId);
  const [name = ""] = texts(event.tool_name, event.toolName);
  const input = event.tool_input ?? event.toolArgs ?? event;
  return {
    id,
    turn: id?.startsWith("exec-") || name === "apply_patch" ? texts(event.turn_id)[0] : undefined,
    name,
    input: JSON.stringify(
      typeof input === "string" && input.startsWith("{") ? asJsonObject(input) : input,
    ),
  };
}

export function conversationOf(event: JsonObject, harness: string): Conversation | undefined {
  const [id = ""] = texts(event.session_id, event.sessionId);
  return CONVERSATION_ID.test(id) ? { harness, id } : undefined;
}
