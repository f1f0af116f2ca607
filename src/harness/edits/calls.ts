// Reads the calls of the harnesses' own edit tools. No other tool is ever given a value.
import { isAbsolute, join } from "node:path";
import type { Escape } from "../../mask/restore/slots.js";
import { toolNames } from "../harnesses.js";
import { listAt, textAt } from "../routes/settings.js";
import {
  editsOfPatch,
  type FileEdit,
  inPatch,
  inScript,
  patchInCommand,
  patchInScript,
} from "./patch.js";

export interface EditCall {
  files: FileEdit[];
  escape: Escape;
}

const EDIT_TOOLS = toolNames("edit");
const PATCH_SHELLS = toolNames("patchShell");

const inJson = (value: string): string => JSON.stringify(value).slice(1, -1);
const firstText = (value: unknown, ...keys: string[]): string | undefined =>
  keys.map((key) => textAt(value, key)).find((text) => text !== undefined);

export function isFileTool(name: string): boolean {
  return EDIT_TOOLS.includes(name) || name === "apply_patch";
}

/** `input` is JSON, or the text of a free-form tool. */
export function readEditCall(name: string, input: string): EditCall | undefined {
  if (name === "exec") return patchCall(patchInScript(input), inScript);
  if (name === "apply_patch" && !input.trimStart().startsWith("{"))
    return patchCall(input, (value) => value);
  const fields = parsed(input);
  if (name === "apply_patch")
    return patchCall(firstText(fields, "input", "patchText", "patch"), inJson);
  if (PATCH_SHELLS.includes(name))
    return patchCall(
      patchInCommand(firstText(fields, "cmd", "command") ?? ""),
      inJson,
      textAt(fields, "workdir"),
    );
  const path = firstText(fields, "file_path", "filePath", "path");
  if (!EDIT_TOOLS.includes(name) || path === undefined) return undefined;

  const content = firstText(fields, "content", "file_text");
  const steps = [fields, ...listAt(fields, "edits")];
  const old = steps.flatMap(
    (step) => firstText(step, "old_string", "oldString", "old_str", "oldText") ?? [],
  );
  const added = steps.flatMap(
    (step) => firstText(step, "new_string", "newString", "new_str", "newText") ?? [],
  );
  const isWholeFile = /write|create/i.test(name);
  const change = isWholeFile
    ? { quoted: [], added: [content ?? ""] }
    : { quoted: old, removed: old, added };
  return { files: [{ path, ...change }], escape: inJson };
}

function patchCall(
  patch: string | undefined,
  spell: (value: string) => string,
  folder = "",
): EditCall | undefined {
  if (patch === undefined) return undefined;
  const files = editsOfPatch(patch).map((edit) => ({
    ...edit,
    path: isAbsolute(edit.path) ? edit.path : join(folder, edit.path),
  }));
  return { files, escape: (value, slot) => spell(inPatch(patch, value, slot)) };
}

function parsed(input: string): unknown {
  try {
    return JSON.parse(input);
  } catch {
    return undefined;
  }
}
