// A harness's settings, read as plain data. Nothing about their shape is taken on trust.
import { WardenError } from "../../model/errors.js";
import { readIfPresent } from "../../os/files.js";
import { repositoryOf } from "../../os/paths.js";

export type Table = Readonly<Record<string, unknown>>;

/** Settings, and the file or flag that gave them. */
export interface SettingsLayer {
  origin: string;
  settings: Table;
}

export function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => (isTable(parent) ? parent[key] : undefined), value);
}

export function tableAt(value: unknown, ...path: string[]): Table {
  const found = valueAt(value, ...path);
  return isTable(found) ? found : {};
}

export function listAt(value: unknown, ...path: string[]): readonly unknown[] {
  const found = valueAt(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** Undefined for an empty string too. */
export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = valueAt(value, ...path);
  return typeof found === "string" && found !== "" ? found : undefined;
}

/** Tables merge key by key. Otherwise the later value wins. */
export function merge(...tables: readonly Table[]): Table {
  const merged = new Map<string, unknown>();
  for (const [key, value] of tables.flatMap((table) => Object.entries(table))) {
    const earlier = merged.get(key);
    merged.set(key, isTable(earlier) && isTable(value) ? merge(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}

export function mergeLayers(layers: readonly SettingsLayer[]): Table {
  return merge(...layers.map(({ settings }) => settings));
}

export function decode(bytes: Buffer | undefined): string {
  return new TextDecoder().decode(bytes);
}

export function parseJson(text: string, origin: string): SettingsLayer {
  let settings: unknown;
  try {
    settings = JSON.parse(text.trim() || "{}");
  } catch {
    // The parser's message quotes the text, which may hold a key.
  }
  if (!isTable(settings)) throw notAnObject(origin);
  return { origin, settings };
}

/** A missing file has no settings. */
export function readJson(file: string): SettingsLayer {
  return parseJson(decode(readIfPresent(file)), file);
}

export const MAY_REDIRECT = "correct it: it may say where model requests go";

export function notAnObject(origin: string): WardenError {
  return new WardenError("guard", `${origin} is not a valid JSON object`, MAY_REDIRECT);
}

export function policyConflict(file: string, key: string): WardenError {
  return new WardenError(
    "guard",
    `your organisation sets ${key} in ${file}, which would defeat the session's filter or hook`,
    "ask its administrator to change that, or use `warden setup` without a session",
  );
}

export function hooksConflict(file: string, key: string, harness: string): WardenError {
  return new WardenError(
    "guard",
    `your organisation sets ${key} in ${file}, which keeps the session's own hook from running`,
    `ask its administrator to deploy what \`warden setup --managed --harness ${harness}\` prints`,
  );
}

/** Where a harness looks for a project's settings: the working folder, and the top of its repository. */
export function projectFolders(cwd: string): string[] {
  return [...new Set([cwd, repositoryOf(cwd) ?? cwd])];
}
