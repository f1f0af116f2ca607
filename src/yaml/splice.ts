// Changes YAML collections in the text itself, so that every other byte of the file stays.
import { isCollection, isMap, isPair, type Node, type YAMLMap, type YAMLSeq } from "yaml";
import type { YamlFile } from "./file.js";
import { linesFor } from "./render.js";

export interface Splice {
  from: number;
  to: number;
  text: string;
}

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
  from: Collection,
  isRemoved: (at: number) => boolean,
): Splice[] {
  const items: unknown[] = from.items;
  const firstKept = items.findIndex((_, at) => !isRemoved(at));
  return items.flatMap((item, at) => {
    if (!isRemoved(at)) return [];
    const cut = (start: number, end: number): Splice[] => [{ from: start, to: end, text: "" }];
    // The first key shares its line with the list's dash, which has to stay.
    if (at < firstKept && (from.flow || isMap(from)))
      return cut(startOf(item), startOf(items[at + 1]));
    if (from.flow) return cut(at === 0 ? startOf(item) : endOf(items[at - 1]), endOf(item));
    let start = lineStart(text, startOf(item));
    if (!isMap(from)) {
      while (start > 0 && !/^ *-/.test(text.slice(start, startOf(item))))
        start = lineStart(text, start - 1);
      start -= /(?<=\n)\r?\n$/.exec(text.slice(start - 3, start))?.[0].length ?? 0;
    }
    return cut(start, nextLine(text, endOf(item)));
  });
}

export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = "";
  let done = 0;
  for (const splice of splices.toSorted((a, b) => a.from - b.from)) {
    result += text.slice(done, splice.from) + splice.text;
    done = splice.to;
  }
  return result + text.slice(done);
}
