import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";

/** How many values all the aliases of a file may stand for. */
const MAX_ALIASED_VALUES = 1_000_000;

type Fail = (offset: number, cause: string, hint: string) => never;

/**
 * A document as plain data. The library's own conversion searches the document for each alias and
 * a mapping for each key, so that its time grows with the square of the file.
 */
export function contentOf(root: ParsedNode | null, fail: Fail): unknown {
  const anchors = new Map<string, { value: unknown; size: number }>();
  let written = 0;
  let aliased = 0;

  function convert(node: ParsedNode | null): unknown {
    if (isAlias(node)) return resolve(node);
    const before = written + aliased;
    written++;
    let value: unknown;
    if (isMap(node)) value = mapping(node);
    else if (isSeq(node)) value = node.items.map(convert);
    else value = textOf(node);
    if (node?.anchor) anchors.set(node.anchor, { value, size: written + aliased - before });
    return value;
  }

  function resolve({ source: name, range: [offset] }: Alias.Parsed): unknown {
    const anchor = anchors.get(name);
    if (!anchor) fail(offset, "an alias has no anchor before it", "quote text that starts with *");
    aliased += anchor.size;
    if (aliased <= MAX_ALIASED_VALUES) return anchor.value;
    const cause = `aliases expand past the limit of ${MAX_ALIASED_VALUES} values`;
    fail(offset, cause, "nest fewer aliases");
  }

  function mapping({ items }: YAMLMap.Parsed): object {
    const own = new Map<string, unknown>();
    for (const { key, value } of items) {
      const name = convert(key);
      if (typeof name !== "string")
        fail(key.range[0], "a key is not text", "quote text that starts with { or [");
      if (own.has(name)) fail(key.range[0], "a key is repeated", "keep one of them");
      const content = convert(value);
      own.set(name, isNull(value) ? "" : content);
      if (name === "<<" && ![own.get(name)].flat().every(isMapping))
        fail(
          key.range[0],
          "<< merges something that is not a mapping",
          "give it an alias of a mapping",
        );
    }
    const bases = [own.get("<<") ?? []].flat() as object[];
    own.delete("<<");
    return Object.fromEntries([...bases.reverse().flatMap(Object.entries), ...own]);
  }

  return convert(root);
}

const isMapping = (value: unknown): boolean => typeof value === "object" && !Array.isArray(value);

function textOf(node: unknown): string {
  return isScalar(node) && typeof node.value === "string" ? node.value : "";
}

/** `null` and `~` mean the same as a blank. As text they would be an owner's name, or a path. */
function isNull(node: unknown): boolean {
  return isScalar(node) && node.type === "PLAIN" && /^(~|null|Null|NULL)$/.test(textOf(node));
}
