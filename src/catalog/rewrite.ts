import { isDeepStrictEqual } from "node:util";
import { isMap, isSeq, type YAMLMap } from "yaml";
import { hasCode, WardenError } from "../model/errors.js";
import { applySplices, type Splice } from "../yaml/apply-splices.js";
import { mappingSplices } from "../yaml/change.js";
import { YamlFile } from "../yaml/file.js";
import {
  asParsed,
  blockItem,
  flow,
  laneLines,
  type YamlMapping,
  type YamlValue,
} from "../yaml/render.js";
import { endOf, insertion, linesAfter, removals, startOf } from "../yaml/splice.js";
import type { Snapshot } from "./load.js";
import { parseYaml } from "./parse.js";

export interface CatalogEdit {
  add?: readonly YamlMapping[];
  remove?: ReadonlySet<string>;
  publish?: ReadonlySet<string>;
  /** The new values of some keys, by lane. A key whose value is undefined or empty is taken out. */
  change?: ReadonlyMap<string, YamlMapping>;
}

type WrittenLane = YamlMapping & { id: string };

const PUBLISHED: YamlMapping = { status: undefined, proposed: undefined };

/** Makes a change in the text, then parses the result to prove that it changed nothing else. */
export function rewrite(bytes: Buffer, file: string, edit: CatalogEdit): Snapshot {
  const yaml = new YamlFile(bytes, file, "catalog");
  const content = contentOf(yaml);
  const byteOrderMark = bytes.toString("utf8", 0, 3) === "\ufeff" ? "\ufeff" : "";
  const edited = Buffer.from(
    byteOrderMark + applySplices(yaml.text, splicesFor(yaml, content.lanes, edit)),
  );
  const expected = asParsed({ ...content, lanes: lanesAfterEdit(content.lanes, edit) });
  const result = parsedAs(expected, edited, file);
  if (result) return { bytes: edited, parsed: parseYaml(result) };
  const cause = `${file} is unchanged: the edit would have reached other lanes through an anchor, or broken its layout`;
  throw new WardenError("catalog", cause, "make this change by hand");
}

function parsedAs(expected: unknown, bytes: Buffer, file: string): YamlFile | undefined {
  try {
    const yaml = new YamlFile(bytes, file, "catalog");
    return isDeepStrictEqual(contentOf(yaml), expected) ? yaml : undefined;
  } catch (error) {
    if (!hasCode(error, "catalog")) throw error;
    return undefined;
  }
}

function contentOf(yaml: YamlFile): { lanes: WrittenLane[] } {
  const content = asParsed(yaml.content()) as { lanes: WrittenLane[] | "" };
  return { ...content, lanes: content.lanes || [] };
}

function changeOf({ publish, change }: CatalogEdit, id: string): YamlMapping {
  const keys = Object.entries({ ...change?.get(id), ...(publish?.has(id) && PUBLISHED) });
  const isEmpty = (value: YamlValue): boolean =>
    typeof value === "object" && Object.keys(value).length === 0;
  return Object.fromEntries(keys.map(([key, value]) => [key, isEmpty(value) ? undefined : value]));
}

function lanesAfterEdit(lanes: readonly WrittenLane[], edit: CatalogEdit): unknown[] {
  const kept = lanes.filter(({ id }) => !edit.remove?.has(id));
  return [...kept.map((lane) => ({ ...lane, ...changeOf(edit, lane.id) })), ...(edit.add ?? [])];
}

function splicesFor(yaml: YamlFile, lanes: readonly WrittenLane[], edit: CatalogEdit): Splice[] {
  const { add = [], remove } = edit;
  const list = yaml.document.get("lanes", true);
  const additions = add.length > 0 ? appendLanes(yaml, list, add) : [];
  if (!isSeq(list)) return additions;
  const edits = lanes.flatMap((lane, at) => {
    const node = list.items[at];
    return isMap(node) ? mappingSplices(yaml, node, lane, changeOf(edit, lane.id)) : [];
  });
  const isRemoved = (at: number): boolean => remove?.has(lanes[at]?.id ?? "") === true;
  return [...edits, ...removals(yaml, list, isRemoved), ...additions];
}

function appendLanes(yaml: YamlFile, list: unknown, entries: readonly YamlMapping[]): Splice[] {
  const root = yaml.document.contents as YAMLMap;
  if (isSeq(list) && (list.items.length > 0 || root.flow)) {
    const lines = laneLines(yaml.text, entries, yaml.columnOf(startOf(list)));
    return [insertion(yaml, list, lines, entries.map(flow).join(", "))];
  }
  // `lanes: []` becomes a list with one item on each line.
  const from = yaml.text.slice(0, startOf(list)).trimEnd().length;
  const indent = yaml.columnOf(startOf(root)) + 2;
  return [
    { from, to: isSeq(list) ? endOf(list) : from, text: "" },
    linesAfter(yaml, list, entries.flatMap(blockItem), indent),
  ];
}
