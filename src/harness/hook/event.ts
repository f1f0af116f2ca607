import { resolve } from "node:path";
import { WardenError } from "../../model/errors.js";
import type { Conversation, ToolUse } from "../../model/session.js";
import { CONVERSATION_ID } from "../conversations.js";
import type { ToolKind } from "../harness.js";
import { HARNESSES, toolNames } from "../harnesses.js";
import { isTable, type Table } from "../routes/settings.js";

/** What the agent is about to do. A file tool is given as the command that would print the same. */
export type ToolCall = { cwd: string } & (
  | { kind: "shell"; command: string }
  | { kind: "read" | "edit" | "search"; tool: string; command: string[]; paths: string[] }
  | { kind: "other" }
);

/** How many lines a `wideSearch` tool may print around a match unasked. */
const WIDE_CONTEXT = 50;

const JUDGED_TOOLS = ["shell", "read", "search", "wideSearch"] as const;

function kindOf(tool: string): ToolKind | undefined {
  if (toolNames("editAndShow").includes(tool)) return "editAndShow";
  const isTool = (name: string): boolean => name.toLowerCase() === tool.toLowerCase();
  return JUDGED_TOOLS.find((kind) => toolNames(kind).some(isTool));
}

function asJsonObject(data: unknown): Table {
  try {
    const parsed: unknown = typeof data === "string" ? JSON.parse(data) : data;
    if (isTable(parsed)) return parsed;
  } catch {
    // The parser's message would quote the event.
  }
  const hint = "a harness runs this command and pipes its event in; install it with `warden setup`";
  throw new WardenError("unexpected", "the hook's input is not a JSON object", hint);
}

const texts = (...values: unknown[]): string[] =>
  values.flat().filter((value): value is string => typeof value === "string" && value !== "");

export function parseEvent(bytes: Uint8Array): Table {
  return asJsonObject(new TextDecoder().decode(bytes));
}

/** Some harnesses name no event. */
export function isPromptEvent(event: Table): boolean {
  const [name] = texts(event.hook_event_name, event.tool_name, event.toolName);
  if (name === undefined) return "prompt" in event;
  return HARNESSES.some(({ hook }) => hook.promptEvent === name);
}

export function folderOf(event: Table, fallbackCwd: () => string): string {
  return texts(event.cwd, event.workspace_roots)[0] ?? fallbackCwd();
}

/** With `showsLines`, the harness's search tool prints the matching lines unless it is told otherwise. */
export function toolCallOf(event: Table, fallbackCwd: () => string, showsLines = false): ToolCall {
  // Some events name no tool, and hold the input at their top level.
  const fallbackTool = "command" in event ? "shell" : "read";
  const [tool = fallbackTool] = texts(event.tool_name, event.toolName, event.hook_event_name);
  const cwd = folderOf(event, fallbackCwd);
  const kind = kindOf(tool);
  if (!kind) return { kind: "other", cwd };
  const input = asJsonObject(event.tool_input ?? event.toolArgs ?? event);
  if (kind === "shell") {
    const [folder = "."] = texts(input.dir_path, input.workdir, input.cwd);
    return { kind, command: texts(input.command).join(" "), cwd: resolve(cwd, folder) };
  }
  const paths = texts(input.file_path, input.filePath, input.path, input.paths, input.dir_path);
  if (kind === "editAndShow") return { kind: "edit", tool, command: ["cat"], paths, cwd };
  if (kind === "read") {
    // `include` holds patterns and folders.
    const allBelow = (path: string): string => `${path.replace(/\/?\*\*$/, "") || "."}/**/*`;
    paths.push(...texts(input.include).flatMap((path) => [path, allBelow(path)]));
    return { kind, tool, command: readCommand(tool, input), paths, cwd };
  }
  const isWide = kind === "wideSearch";
  const [mode = showsLines || isWide ? "content" : "files"] = texts(input.output_mode);
  if (mode !== "content" || input.names_only === true) return { kind: "other", cwd };
  return { kind: "search", tool, command: searchCommand(input, isWide), paths, cwd };
}

function readCommand(tool: string, input: Table): string[] {
  // Some harnesses count the offset from 0 and others from 1, so the range covers both.
  const offset = Number(input.offset ?? 0);
  const limit = Number(input.limit);
  const isRange = /^read$/i.test(tool) && limit > 0;
  return isRange ? ["sed", "-ne", `${offset},${offset + limit}p`] : ["cat"];
}

function searchCommand(input: Table, isWide: boolean): string[] {
  const around = ["-A", "-B", "-C", "context", "before", "after"].map(
    (key) => Number(input[key]) || 0,
  );
  const command = ["rg", "--hidden", `-C${Math.max(isWide ? WIDE_CONTEXT : 0, ...around)}`];
  const ignoresCase = isWide
    ? input.case_sensitive !== true
    : (input["-i"] ?? input.case_insensitive);
  if (input.fixed_strings === true) command.push("-F");
  if (input.multiline === true) command.push("-U");
  if (ignoresCase) command.push("-i");
  command.push("-e", texts(input.pattern).join());
  for (const type of texts(input.type)) command.push(`-t${type}`);
  for (const glob of texts(input.glob, input.include_pattern, input.include))
    command.push(`-g${glob}`);
  return command;
}

export function toolUseOf(event: Table): ToolUse {
  const [id] = texts(event.tool_use_id, event.toolCallId);
  const [name = ""] = texts(event.tool_name, event.toolName);
  const input = event.tool_input ?? event.toolArgs ?? event;
  const hasOwnId = id?.startsWith("exec-") || name === "apply_patch";
  const isJson = typeof input === "string" && input.startsWith("{");
  return {
    id,
    turn: hasOwnId ? texts(event.turn_id)[0] : undefined,
    name,
    input: JSON.stringify(isJson ? asJsonObject(input) : input),
  };
}

export function conversationOf(event: Table, harness: string): Conversation | undefined {
  const [id = ""] = texts(event.session_id, event.sessionId);
  return CONVERSATION_ID.test(id) ? { harness, id } : undefined;
}
