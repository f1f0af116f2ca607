// A secret's bindings as they are recorded beside it, out of a catalog edit's reach.
import { usageError } from "./errors.js";
import type { Bindings, Route } from "./hosts.js";
import { HOSTS_KEY } from "./marks.js";
import type { AnnotationChanges, Annotations } from "./store.js";
import { unicodeEscape } from "./text.js";

const VALUE_BYTES = 512;
const KEYS = ["", "_2", "_3", "_4", "_5", "_6", "_7", "_8"].map((suffix) => HOSTS_KEY + suffix);
const VERSION = "1 ";

/** Fields that share a route share an entry. */
type Entry = [fields: string[], hosts: string[], requests?: string[]];

const isTexts = (list: unknown): boolean =>
  Array.isArray(list) && list.every((item) => typeof item === "string");
const isEntry = (entry: unknown): entry is Entry =>
  Array.isArray(entry) && [2, 3].includes(entry.length) && entry.every(isTexts);

/** Undefined if the record is damaged, or from a newer warden. Nothing can then be shown to be unbound. */
export function recordedBindings(annotations: Annotations): Bindings | undefined {
  const text = KEYS.map((key) => annotations[key] ?? "").join("");
  const bindings = new Map<string, Route[]>();
  if (text === "") return bindings;
  const entries = text.startsWith(VERSION) ? parseJson(text.slice(VERSION.length)) : undefined;
  if (!Array.isArray(entries) || !entries.every(isEntry)) return undefined;
  for (const [fields, hosts, requests] of entries) {
    const routes = hosts.length > 0 ? [{ hosts, requests }] : [];
    for (const field of fields) bindings.set(field, [...(bindings.get(field) ?? []), ...routes]);
  }
  return bindings;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The annotations that have to change for the record to say this. */
export function recordChanges(annotations: Annotations, bindings: Bindings): AnnotationChanges {
  const entries = new Map<string, Entry>();
  for (const field of [...bindings.keys()].sort()) {
    const routes = bindings.get(field) ?? [];
    for (const { hosts, requests } of routes.length > 0 ? routes : [{ hosts: [], requests: undefined }]) {
      const key = JSON.stringify([hosts, requests]);
      if (!entries.has(key)) entries.set(key, requests ? [[], hosts, requests] : [[], hosts]);
      entries.get(key)?.[0].push(field);
    }
  }
  const json = JSON.stringify([...entries.values()]).replace(/[^ -~]/g, unicodeEscape);
  const text = entries.size > 0 ? VERSION + json : "";
  if (text.length > KEYS.length * VALUE_BYTES) {
    const cause = `the hosts and requests of one secret take over ${KEYS.length * VALUE_BYTES} bytes to record`;
    throw usageError(cause, "use wildcards, or move some of its fields to another path");
  }
  const pieces = KEYS.map((key, at) => [key, text.slice(at * VALUE_BYTES, (at + 1) * VALUE_BYTES) || null]);
  return Object.fromEntries(
    (pieces as [string, string | null][]).filter(([key, piece]) => (annotations[key] ?? null) !== piece),
  );
}
