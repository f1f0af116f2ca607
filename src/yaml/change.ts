// Gives keys of a mapping new values. The unchanged parts of a value keep their text and comments.
import { isDeepStrictEqual } from "node:util";
import { isMap, isSeq, type Pair, type YAMLMap } from "yaml";
import type { Splice } from "./apply-splices.js";
import type { YamlFile } from "./file.js";
import {
  blockPairs,
  flow,
  flowPairs,
  isMapping,
  type YamlMapping,
  type YamlValue,
} from "./render.js";
import { endOf, insertion, removals } from "./splice.js";

/** `before` is what `node` parses to. A key that `change` sets to undefined is taken out. */
export function mappingSplices(
  yaml: YamlFile,
  node: YAMLMap,
  before: YamlMapping,
  change: YamlMapping,
): Splice[] {
  const changed = new Map(
    Object.entries(change).filter(([key, value]) => !isDeepStrictEqual(before[key], value)),
  );
  if (changed.size === 0) return [];
  const keys = node.items.map(({ key }) => String(key));
  const replacements = node.items.flatMap((pair) => {
    const after = changed.get(String(pair.key));
    return after === undefined ? [] : valueSplices(yaml, pair, before[String(pair.key)], after);
  });
  const isRemoved = (key = ""): boolean => changed.has(key) && changed.get(key) === undefined;
  const added = Object.fromEntries(
    [...changed].filter(([key, value]) => value !== undefined && !keys.includes(key)),
  );
  const splices = [...replacements, ...removals(yaml, node, (at) => isRemoved(keys[at]))];
  if (Object.keys(added).length > 0)
    splices.push(insertion(yaml, node, blockPairs(added), flowPairs(added)));
  return splices;
}

function valueSplices(yaml: YamlFile, pair: Pair, before: YamlValue, after: YamlValue): Splice[] {
  const node = pair.value;
  if (
    isMap(node) &&
    isMapping(before) &&
    isMapping(after) &&
    Object.keys(before).some((key) => key in after)
  ) {
    const gone = Object.fromEntries(Object.keys(before).map((key) => [key, undefined]));
    return mappingSplices(yaml, node, before, { ...gone, ...after });
  }
  if (isSeq(node) && Array.isArray(before) && Array.isArray(after)) {
    const was = before as string[];
    const now = after as string[];
    const kept = was.filter((item) => now.includes(item));
    const added = now.slice(kept.length).map(flow);
    const lines = added.map((item) => `- ${item}`);
    if (kept.length > 0 && kept.every((item, at) => item === now[at]))
      return [
        ...removals(yaml, node, (at) => !now.includes(was[at] ?? "")),
        ...(added.length > 0 ? [insertion(yaml, node, lines, added.join(", "))] : []),
      ];
  }
  return [{ from: endOf(pair.key), to: endOf(pair), text: `: ${flow(after)}` }];
}
