// Changes YAML collections in the text itself, so that every other byte of the file stays.
import { isCollection, isMap, isPair, type Node, type YAMLMap, type YAMLSeq } from "yaml";
import type { Splice } from "./apply-splices.js";
import type { YamlFile } from "./file.js";
import { linesFor } from "./render.js";

type Collection = YAMLMap | YAMLSeq;

export function startOf(item: unknown): number {
  return ((isPair(item) ? item.key : item) as Node).range?.[0] ?? 0;
}

/** Where an item's last value ends, before any comment. */
export function endOf(item: unknown): number {
  if (isPair(item)) return endOf(item.value ?? item.key);
  if (isCollection(item) && !item.flow) return endOf(item.items.at(-1));
  return (item as Node).range?.[1] ?? 0;
}

const lineStart = (text: string, offset: number): number => text.lastIndexOf("\n", offset - 1) + 1;
const nextLine = (text: string, end: number): number =>
  text.indexOf("\n", end - 1) + 1 || text.length;

export function linesAfter(
  { text }: YamlFile,
  item: unknown,
  lines: readonly string[],
  indent: number,
): Splice {
  const at = nextLine(text, endOf(item));
  return {
    from: at,
    to: at,
    text: linesFor(text, text[at - 1] === "\n" ? lines : ["", ...lines], indent),
  };
}

/** Adds to the end of a collection, in the style that it has. */
export function insertion(
  yaml: YamlFile,
  into: Collection,
  block: readonly string[],
  flow: string,
): Splice {
  if (!into.flow) return linesAfter(yaml, into, block, yaml.columnOf(startOf(into)));
  const last = into.items.at(-1);
  const at = last === undefined ? startOf(into) + 1 : endOf(last);
  return { from: at, to: at, text: last === undefined ? flow : `, ${flow}` };
}

export function removals(
  { text }: YamlFile,
  collection: Collection,
  isRemoved: (at: number) => boolean,
): Splice[] {
  const items: unknown[] = collection.items;
  const firstKept = items.findIndex((_, at) => !isRemoved(at));
  const spanOf = (item: unknown, at: number): [from: number, to: number] => {
    // The first key shares its line with the list's dash, which has to stay.
    if (at < firstKept && (collection.flow || isMap(collection)))
      return [startOf(item), startOf(items[at + 1])];
    if (collection.flow) return [at === 0 ? startOf(item) : endOf(items[at - 1]), endOf(item)];
    const from = isMap(collection) ? lineStart(text, startOf(item)) : startOfListItem(text, item);
    return [from, nextLine(text, endOf(item))];
  };
  return items.flatMap((item, at) => {
    if (!isRemoved(at)) return [];
    const [from, to] = spanOf(item, at);
    return { from, to, text: "" };
  });
}

/** The start of the line with the item's dash, or of one empty line above that. */
function startOfListItem(text: string, item: unknown): number {
  let start = lineStart(text, startOf(item));
  while (start > 0 && !/^ *-/.test(text.slice(start, startOf(item))))
    start = lineStart(text, start - 1);
  const [emptyLine = ""] = /(?<=\n)\r?\n$/.exec(text.slice(start - 3, start)) ?? [];
  return start - emptyLine.length;
}
