// Puts markers into one record, as the filter would into a request, and changes no other byte.
import { isUtf8 } from "node:buffer";
import type { Span } from "../mask/search/edges.js";
import { type JsonNode, JsonTree } from "../mask/request/json-tree.js";
import type { Hit } from "../mask/request/known-values.js";
import { KEYWORD } from "../mask/request/protocol.js";
import { markerFor } from "../mask/request/request-masker.js";
import { FILLER, MARKER_PREFIX } from "../model/marker.js";
import { blank } from "../scan/redact/blank.js";
import { DIFF, isFixed, isLabel, MEDIA_TYPE, PIECES, SIGNED, TOOL_DATA } from "./fields.js";
import type { TranscriptPatterns } from "./patterns.js";
import type { FindHits } from "./screen.js";

interface Edit extends Span {
  text: string;
  /** What stands around the text to keep JSON valid, as it is written. */
  quote: string;
}

const SHORTER_MARKERS = [`${MARKER_PREFIX}]`, FILLER];
const DATA_URL = /^data:[^,]{0,200};base64,/;
const MARKERS = /\[warden:masked[\w ./~:@-]*\]/g;

/** Serves one file. Each method returns its argument if there is nothing to mask. */
export class RecordMasker {
  /** Whether it has met a value that has to stay. */
  hasKept = false;

  constructor(
    private readonly search: FindHits,
    private readonly searchKnown: FindHits,
    private readonly patterns: TranscriptPatterns,
  ) {}

  text(bytes: Buffer): Buffer {
    return spliced(bytes, this.#hits(bytes).map(asEdit));
  }

  /** For text in which a marker's brackets may break the syntax. */
  filled(bytes: Buffer): Buffer {
    const hits = this.#hits(bytes);
    if (hits.length === 0) return bytes;
    const copy = Buffer.from(bytes);
    blank(copy, hits);
    return copy;
  }

  /** Undefined if it is no JSON. */
  json(bytes: Buffer, keepsLength = false): Buffer | undefined {
    let tree;
    try {
      tree = new JsonTree(bytes);
    } catch {
      return undefined;
    }
    const edits = this.#editsIn(tree, tree.root, undefined, false);
    const masked = spliced(bytes, edits);
    if (!keepsLength || masked === bytes) return masked;
    const fitted = masked.length <= bytes.length ? masked : spliced(bytes, edits.map(shortened));
    const ending = bytes.at(-1) === 0x0a ? "\n" : "";
    const padding = " ".repeat(bytes.length - fitted.length) + ending;
    return Buffer.concat([fitted.subarray(0, fitted.length - ending.length), Buffer.from(padding)]);
  }

  #editsIn(tree: JsonTree, node: JsonNode, parent: JsonNode | undefined, isData: boolean): Edit[] {
    const { name, opener, children } = node;
    if (this.patterns.copyFields?.includes(`${parent?.name ?? ""}.${name}`))
      return this.#keep(Buffer.from(tree.decoded(node)), this.search);
    if (opener === "[" && PIECES.test(name)) {
      const pieces = piecesOf(tree, node);
      if (pieces) return this.#stringEdits(tree, pieces, name);
    }
    if (!isData && SIGNED.test(tree.word(tree.member(node, "type"))))
      return this.#keep(Buffer.from(tree.decoded(node)), this.searchKnown);
    const holdsData = isData || TOOL_DATA.test(name);
    if (children)
      return children.flatMap((child) => [
        ...(holdsData && child.key && !KEYWORD.test(child.name)
          ? this.#stringEdits(tree, [child.key])
          : []),
        ...this.#editsIn(tree, child, node, holdsData),
      ]);
    if (opener !== '"') return isData && /\d/.test(opener) ? this.#numberEdits(tree, node) : [];
    if (node.end - node.start < 64 && isLabel(name, tree.word(node)) && !isData) return [];
    if (isFixed(name) && !isData)
      return this.#keep(Buffer.from(tree.decoded(node)), this.searchKnown);
    return this.#attachmentEdits(tree, node, parent) ?? this.#stringEdits(tree, [node], name);
  }

  /** A number that holds a value becomes a string. */
  #numberEdits(tree: JsonTree, node: JsonNode): Edit[] {
    const [hit] = this.#hits(Buffer.from(tree.raw(node)));
    return hit ? [{ ...asEdit(hit), start: node.start, end: node.end, quote: '"' }] : [];
  }

  /** Searches the strings as one text. Each gets a marker for its share of a hit. */
  #stringEdits(tree: JsonTree, nodes: readonly JsonNode[], key = ""): Edit[] {
    const separator = key === "lines" ? "\n" : "";
    const texts = nodes.map((node) => tree.decoded(node));
    const bytes = Buffer.from(texts.join(separator));
    const found = this.#hits(bytes);
    const hits = DIFF.test(key) ? found.flatMap((hit) => byDiffLine(bytes, hit)) : found;

    let from = 0;
    let next = 0;
    return nodes.flatMap((node, index) => {
      const length = Buffer.byteLength(texts[index] ?? "");
      const shares: Hit[] = [];
      while ((hits[next]?.end ?? Infinity) <= from) next++;
      for (let at = next; at < hits.length; at++) {
        const hit = hits[at] as Hit;
        if (hit.start >= from + length) break;
        shares.push({
          ...hit,
          start: Math.max(0, hit.start - from),
          end: Math.min(length, hit.end - from),
        });
      }
      from += length + separator.length;
      if (length === 0 || shares.length === 0) return [];
      return tree.asWritten(node, shares).map((hit) => ({
        ...asEdit(hit),
        start: node.start + hit.start,
        end: node.start + hit.end,
        quote: JSON.stringify(hit.quote ?? "").slice(1, -1),
      }));
    });
  }

  /** A marker would not be base64, so the content is masked instead. Undefined for any other string. */
  #attachmentEdits(
    tree: JsonTree,
    node: JsonNode,
    parent: JsonNode | undefined,
  ): Edit[] | undefined {
    const [prefix = ""] = DATA_URL.exec(tree.text.slice(node.start + 1, node.start + 256)) ?? [];
    const isTyped =
      node.name === "data" && parent?.children?.some(({ name }) => MEDIA_TYPE.test(name));
    if (!prefix && !isTyped && node.name !== "base64") return undefined;
    const encoded = tree.decoded(node).slice(prefix.length);
    const content = Buffer.from(encoded, "base64");
    if (content.toString("base64") !== encoded) return undefined;
    // An image has checksums, and a provider refuses a whole request for one that is damaged.
    if (!isUtf8(content) && !encoded.startsWith("JVBERi"))
      return this.#keep(content, this.searchKnown);
    const text = this.filled(content).toString("base64");
    return text === encoded
      ? []
      : [{ start: node.start + 1 + prefix.length, end: node.end - 1, text, quote: "" }];
  }

  #keep(bytes: Buffer, search: FindHits): [] {
    this.hasKept ||= search(bytes).length > 0;
    return [];
  }

  /** Leaves out hits inside a marker, since a value may be a word that markers hold. */
  #hits(bytes: Buffer): Hit[] {
    const hits = this.search(bytes);
    if (hits.length === 0 || !bytes.includes(MARKER_PREFIX)) return hits;
    const outside = bytes
      .toString("latin1")
      .replace(MARKERS, (marker) => " ".repeat(marker.length));
    return hits.filter(({ start, end }) => outside.slice(start, end).trim() !== "");
  }
}

function asEdit(hit: Hit): Edit {
  return {
    start: hit.start,
    end: hit.end,
    text: markerFor({ ...hit, quote: "" }),
    quote: hit.quote ?? "",
  };
}

/** Splits a hit into one for each line, without the line's sign. */
function byDiffLine(diff: Buffer, hit: Hit): Hit[] {
  return [...diff.toString("latin1", hit.start, hit.end).matchAll(/[^\r\n]+/g)].flatMap((line) => {
    const start = hit.start + line.index;
    const end = start + line[0].length;
    const hasSign = (diff[start - 1] ?? 0x0a) === 0x0a && /^[ +-]/.test(line[0]);
    const from = hasSign ? start + 1 : start;
    return from < end ? { ...hit, start: from, end } : [];
  });
}

/** Uses the longest marker that fits in the place of what it replaces. */
function shortened(edit: Edit): Edit {
  const room = edit.end - edit.start - 2 * edit.quote.length;
  // Only a number has no room for its quotes.
  if (room < 0) return { ...edit, text: "0", quote: "" };
  const text =
    [edit.text, ...SHORTER_MARKERS].find((each) => each.length <= room) ?? "*".repeat(room);
  return { ...edit, text };
}

/** The strings of a list whose items are strings, lists, or objects with a `text`. Undefined for any other. */
function piecesOf(tree: JsonTree, node: JsonNode): JsonNode[] | undefined {
  if (node.opener === '"') return [node];
  const text = tree.member(node, "text");
  if (node.opener !== "[") return text?.opener === '"' ? [text] : undefined;
  const pieces = (node.children ?? []).flatMap((child) => piecesOf(tree, child));
  return pieces.every((piece) => piece !== undefined) ? pieces : undefined;
}

function spliced(bytes: Buffer, edits: readonly Edit[]): Buffer {
  if (edits.length === 0) return bytes;
  const pieces: Buffer[] = [];
  let at = 0;
  for (const { start, end, text, quote } of edits) {
    pieces.push(bytes.subarray(at, start), Buffer.from(quote + text + quote));
    at = end;
  }
  return Buffer.concat([...pieces, bytes.subarray(at)]);
}
