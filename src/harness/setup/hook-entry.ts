// warden's entry among the user's own hooks.
import { isDeepStrictEqual } from "node:util";
import type { HookEntries } from "../harness-setup.js";
import { listAt, tableAt } from "../routes/settings.js";
import type { JsonFile, JsonPath } from "./json-file.js";

/** How a part of the set-up was found. */
export type PartState = "current" | "missing" | "old" | "altered";

const itemsAt = (json: JsonFile, path: JsonPath): readonly unknown[] => listAt(json.get(path));

/** The handlers that call `warden hook`, however it is reached. Some harnesses nest them in groups. */
function ownHandlers(json: JsonFile, name: string, hook: HookEntries): JsonPath[] {
  const events = Object.keys(hook.entries("")).map((event) => event.toLowerCase());
  const calls = new RegExp(`\\bwarden(\\.js)?["']? hook ${name}\\b`);
  const search = (path: JsonPath): JsonPath[] =>
    itemsAt(json, path).flatMap((item, at) => {
      const { command, bash, hooks } = tableAt(item);
      if (hooks) return search([...path, at, "hooks"]);
      return calls.test(String(command ?? bash)) ? [[...path, at]] : [];
    });
  return Object.keys(json.get(["hooks"]) ?? {})
    .filter((event) => events.includes(event.toLowerCase()))
    .flatMap((event) => search(["hooks", event]));
}

export function hasHook(json: JsonFile, name: string, hook: HookEntries): boolean {
  return ownHandlers(json, name, hook).length > 0;
}

export function removeHook(json: JsonFile, name: string, hook: HookEntries): void {
  for (const path of ownHandlers(json, name, hook).reverse()) {
    const aloneInGroup = path.length > 3 && itemsAt(json, path.slice(0, -1)).length === 1;
    json.remove(aloneInGroup ? path.slice(0, 3) : path);
  }
}

/** Returns the state that it was in. */
export function installHook(
  json: JsonFile,
  name: string,
  hook: HookEntries,
  command: string,
): PartState {
  const { header = {}, formerMatchers = [] } = hook;
  const places = Object.entries(hook.entries(command)).map(([event, entry]) => {
    const list = itemsAt(json, ["hooks", event]);
    const versions = [entry, ...formerMatchers.map((matcher) => ({ ...entry, matcher }))];
    const at = list.findIndex((item) =>
      versions.some((version) => isDeepStrictEqual(item, version)),
    );
    return { event, entry, at, isCurrent: isDeepStrictEqual(list[at], entry) };
  });
  const handlers = ownHandlers(json, name, hook).length;
  const isIntact = handlers > 0 && handlers === places.filter(({ at }) => at !== -1).length;
  if (!isIntact) removeHook(json, name, hook);
  if (Object.keys(json.get([]) ?? {}).length === 0)
    for (const [key, value] of Object.entries(header)) json.add([key], value);
  // No other entry may move, because a harness may tie its trust in a hook to the hook's position.
  for (const { event, entry, at, isCurrent } of places)
    if (!isIntact || at === -1) json.add(["hooks", event, -1], entry);
    else if (!isCurrent)
      json.replace(["hooks", event, at, "matcher"], (entry as { matcher: string }).matcher);
  if (isIntact) return places.every(({ isCurrent }) => isCurrent) ? "current" : "old";
  return handlers === 0 ? "missing" : "altered";
}
