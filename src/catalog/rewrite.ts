import { isDeepStrictEqual } from "node:util";
import { isCollection, isMap, isSeq, type YAMLMap } from "yaml";
import { hasCode, WardenError } from "../model/errors.js";
import { YamlFile } from "../yaml/file.js";
import {
  asParsed,
  blockItem,
  blockPairs,
  flow,
  flowPairs,
  laneLines,
  type YamlMapping,
} from "../yaml/render.js";
import {
  applySplices,
  endOf,
  insertion,
  linesAfter,
  removals,
  type Splice,
  startOf,
} from "../yaml/splice.js";
import type { Snapshot } from "./load.js";
import { parseYaml } from "./parse.js";

export interface CatalogEdit {
  add?: readonly YamlMapping[];
  remove?: ReadonlySet<string>;
  publish?: ReadonlySet<string>;
  /** More variables and public fields, by lane. */
  extend?: ReadonlyMap<string, { env: Record<string, string>; public: string[] }>;
  /** Fields that are no longer public, by lane. */
  conceal?: ReadonlyMap<string, readonly string[]>;
}

type WrittenLane = Record<string, unknown> & { id: string; env?: object; public?: string[] };

const DRAFT_KEYS = ["status", "proposed"];

/** Makes a change in the text, then parses the result to prove that it changed nothing else. */
export function rewrite(source: Buffer, file: string, edit: CatalogEdit): Snapshot {
  const yaml = new YamlFile(source, file, "catalog");
  const content = contentOf(yaml);
  const byteOrderMark = source.toString("utf8", 0, 3) === "\ufeff" ? "\ufeff" : "";
  const edited = Buffer.from(byteOrderMark + applySplices(yaml.text, splicesFor(yaml, content.lanes, edit)));
  try {
    const result = new YamlFile(edited, file, "catalog");
    const expected = asParsed({ ...content, lanes: lanesAfterEdit(content.lanes, edit) });
    if (isDeepStrictEqual(contentOf(result), expected)) return { source: edited, parsed: parseYaml(result) };
  } catch (error) {
    if (!hasCode(error, "catalog")) throw error;
  }
  const cause = `${file} is unchanged: the edit would have reached other lanes through an anchor, or broken its layout`;
  throw new WardenError("catalog", cause, "make this change by hand");
}

function contentOf(yaml: YamlFile): { lanes: WrittenLane[] } {
  const content = asParsed(yaml.content()) as { lanes: WrittenLane[] | "" };
  return { ...content, lanes: content.lanes || [] };
}

function lanesAfterEdit(
  lanes: readonly WrittenLane[],
  { add = [], remove, publish, extend, conceal }: CatalogEdit,
): unknown[] {
  const kept = lanes
    .filter(({ id }) => !remove?.has(id))
    .map((lane) => {
      if (publish?.has(lane.id))
        return Object.fromEntries(Object.entries(lane).filter(([key]) => !DRAFT_KEYS.includes(key)));
      const left = lane.public?.filter((field) => !conceal?.get(lane.id)?.includes(field));
      if (conceal?.has(lane.id)) return { ...lane, public: left?.length ? left : undefined };
      const more = extend?.get(lane.id);
      if (!more) return lane;
      const publicFields = more.public.length > 0 ? [...(lane.public ?? []), ...more.public] : lane.public;
      return { ...lane, env: { ...lane.env, ...more.env }, public: publicFields };
    });
  return [...kept, ...add];
}

function splicesFor(yaml: YamlFile, lanes: readonly WrittenLane[], edit: CatalogEdit): Splice[] {
  const { add = [], remove, publish, extend, conceal } = edit;
  const list = yaml.document.get("lanes", true);
  const additions = add.length > 0 ? appendLanes(yaml, list, add) : [];
  if (!isSeq(list)) return additions;
  const idAt = (at: number): string => lanes[at]?.id ?? "";
  const edits = list.items.flatMap((lane, at) => {
    if (!isMap(lane)) return [];
    if (publish?.has(idAt(at)))
      return removals(yaml, lane, (key) => DRAFT_KEYS.includes(String(lane.items[key]?.key)));
    const isConcealed = lanes[at]?.public?.map((field) => conceal?.get(idAt(at))?.includes(field) === true);
    if (isConcealed?.includes(true)) return publicRemovals(yaml, lane, isConcealed);
    const more = extend?.get(idAt(at));
    if (!more) return [];
    return [...extendKey(yaml, lane, "env", more.env), ...extendKey(yaml, lane, "public", more.public)];
  });
  return [...edits, ...removals(yaml, list, (at) => remove?.has(idAt(at)) === true), ...additions];
}

function publicRemovals(yaml: YamlFile, lane: YAMLMap, isRemoved: readonly boolean[]): Splice[] {
  const list = lane.get("public", true);
  return isSeq(list) && isRemoved.includes(false)
    ? removals(yaml, list, (at) => isRemoved[at] === true)
    : removals(yaml, lane, (key) => String(lane.items[key]?.key) === "public");
}

function appendLanes(yaml: YamlFile, list: unknown, entries: readonly YamlMapping[]): Splice[] {
  const root = yaml.document.contents as YAMLMap;
  if (isSeq(list) && (list.items.length > 0 || root.flow)) {
    const lines = laneLines(yaml.text, entries, yaml.columnOf(startOf(list)));
    return [insertion(yaml, list, lines, entries.map(flow).join(", "))];
  }
  // An empty list gives way to a block.
  const from = yaml.text.slice(0, startOf(list)).trimEnd().length;
  const indent = yaml.columnOf(startOf(root)) + 2;
  return [
    { from, to: isSeq(list) ? endOf(list) : from, text: "" },
    linesAfter(yaml, list, entries.flatMap(blockItem), indent),
  ];
}

function extendKey(yaml: YamlFile, lane: YAMLMap, key: string, more: YamlMapping | string[]): Splice[] {
  if (Object.keys(more).length === 0) return [];
  const present = lane.get(key, true);
  if (!isCollection(present))
    return [insertion(yaml, lane, blockPairs({ [key]: more }), flowPairs({ [key]: more }))];
  if (!Array.isArray(more)) return [insertion(yaml, present, blockPairs(more), flowPairs(more))];
  const items = more.map(flow);
  const lines = items.map((item) => `- ${item}`);
  return [insertion(yaml, present, lines, items.join(", "))];
}
