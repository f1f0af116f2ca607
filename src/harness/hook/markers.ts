// A model that was shown a marker will write it back, over the value that it stands for.
import { resolve } from "node:path";
import { readText } from "../../credentials/read.js";
import { FILLER, marker, MARKER_PREFIX } from "../../model/marker.js";
import type { HookAdvice, ToolUse } from "../../model/session.js";
import type { ToolCall } from "./event.js";

const DANGER = `warden: this could write ${marker("NAME")} or ${FILLER} into a file. Those only hide a value from you: a file that seems to hold one holds the real value, which would be lost.`;
const LEAVE_ALONE = `Leave each masked line alone: edit other lines without quoting it, append with >>, or move or delete it by its name, as in sed -i '/^NAME=/d' FILE.`;
const USE_EDIT_TOOL =
  "Read the file again, and change it with your own edit or patch tool, in a call by itself. That keeps the value of each marker that you keep.";

/** `advice` is given where a session's filter keeps the values of edits. */
export function markerDenial(advice: HookAdvice | undefined): string {
  if (advice?.edit)
    return `warden: this edit cannot keep the values behind its markers, since ${advice.edit.problem}.`;
  return `${DANGER} ${advice ? USE_EDIT_TOOL : LEAVE_ALONE} To copy a file, use cp. To give a command a value, use \`warden run -- COMMAND\`, or let it read the file.`;
}

const MARKERS = new RegExp(String.raw`\[warden:masked[^\]\n]{0,200}|${FILLER}`, "g");
const hasMarker = (text: string): boolean => text.includes(MARKER_PREFIX) || text.includes(FILLER);
const NAMES_FILE = /^(?:(?:file|notebook|absolute|target|relative)_?)?(?:path|file|filename)$/i;
/** Arguments that find or explain, and are not written. */
const NOT_WRITTEN = /^(?:old|pattern|query|description|instruction|explanation)/i;
const MCP_TOOL = /^(?:mcp__|MCP:)/;
const PATCHED_FILE = /^\*\*\* (?:Add File|Update File): (.+)$/gm;
const ONLY_READS =
  /^\s*(?:git grep|grep|egrep|fgrep|rg|cat|head|tail|wc|echo|printf|ls|cd|true)(?:\s|$)/;

/**
 * Whether the call would put a marker in a file that does not hold that marker already.
 * With `isFiltered`, a session has told the model what a marker is.
 */
export function addsMarker(call: ToolCall, { name, input }: ToolUse, isFiltered = false): boolean {
  if (call.kind === "read" || call.kind === "search" || !hasMarker(input)) return false;
  const strings = stringsIn(JSON.parse(input), "");
  const written = strings.filter(([key, text]) => !NOT_WRITTEN.test(key) && hasMarker(text));
  if (written.length === 0) return false;
  const text = written.map(([, each]) => each).join("\n");
  if (text.includes("*** Begin Patch")) {
    const files = Array.from(text.matchAll(PATCHED_FILE), ([, file = ""]) => file.trim());
    return exceeds(text.match(/^\+.*/gm)?.join("\n") ?? "", files, call.cwd);
  }
  if (call.kind === "shell" || written.some(([key]) => /^(?:command|cmd)$/.test(key)))
    return mayWrite(text);
  const files = strings.flatMap(([key, each]) => (NAMES_FILE.test(key) ? each : []));
  if (files.length > 0) return exceeds(text, files, call.cwd);
  // With no file named, it is a message or a note of the agent's own. But an MCP server may store it over a value.
  return !isFiltered && MCP_TOOL.test(name);
}

/** Each string in the input, with its key. */
function stringsIn(value: unknown, key: string): [key: string, text: string][] {
  if (typeof value === "string") return [[key, value]];
  if (Array.isArray(value)) return value.flatMap((item) => stringsIn(item, key));
  return Object.entries(value ?? {}).flatMap(([name, item]) => stringsIn(item, name));
}

/** Whether the text has more of some marker than the files hold now. */
function exceeds(text: string, files: readonly string[], cwd: string): boolean {
  const present = files.flatMap((file) => readText(resolve(cwd, file)).match(MARKERS) ?? []);
  const left = new Map<string, number>();
  for (const each of present) left.set(each, (left.get(each) ?? 0) + 1);
  for (const each of text.match(MARKERS) ?? []) {
    const count = left.get(each);
    if (!count) return true;
    left.set(each, count - 1);
  }
  return false;
}

/** Any program may write a file, so only a line of known readers passes. */
function mayWrite(command: string): boolean {
  // Quoted text and harmless redirections are dropped. A substitution in double quotes leaves a backtick.
  const bare = command.replace(
    /\\.|'[^']*'|"(?:\\.|[^"\\])*"|\d?>(?:&\d|\s*\/dev\/null)/gs,
    (quoted) => (/^".*(?:\$\(|`)/s.test(quoted) ? "`" : ""),
  );
  return (
    /[>`]|\$\(|<\(/.test(bare) ||
    !bare.split(/[|;&\n]+/).every((part) => part.trim() === "" || ONLY_READS.test(part))
  );
}
