// Reads JSON as positions in its text, so that a value can be replaced and every other byte left as it is.
import { isUtf8 } from "node:buffer";
import { usageError, type WardenError } from "../../model/errors.js";
import type { Span } from "../search/edges.js";

export const MAX_NESTING = 512;
/** Bounded, since each repeat takes room on the pattern matcher's stack. */
// eslint-disable-next-line no-control-regex
const STRING_PART = /[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\dA-Fa-f]{4})[^"\\\0-\x1f]*){0,1000}/y;
const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

export interface JsonNode extends Span {
  /** Its first character: `{`, `[`, `"`, or that of a number or literal. */
  opener: string;
  /** An array's items or an object's values. */
  children?: JsonNode[];
  /** For an object's value: its key, and the word in that. */
  key?: JsonNode;
  name: string;
}

function unreadable(problem: string): WardenError {
  return usageError(
    `the request ${problem}, so it cannot be masked`,
    "it was not sent to the model",
  );
}

export class JsonTree {
  /** One character for each byte. */
  readonly text: string;
  readonly root: JsonNode;
  #at = 0;

  constructor(private readonly body: Buffer) {
    if (!isUtf8(body)) throw unreadable("is not UTF-8");
    this.text = body.toString("latin1");
    this.root = this.#value(0);
    this.#expect("");
  }

  raw({ start, end }: Span): string {
    return this.text.slice(start, end);
  }

  /** A string's content, or a number as it is written. */
  decoded({ opener, start, end }: JsonNode): string {
    const written = this.body.toString("utf8", start, end);
    return opener === '"' ? (JSON.parse(written) as string) : written;
  }

  /** Quicker than `decoded`, and right for ASCII. Empty for anything but a string. */
  word(node: JsonNode | undefined): string {
    if (node?.opener !== '"') return "";
    const written = this.text.slice(node.start + 1, node.end - 1);
    return written.includes("\\") ? this.decoded(node) : written;
  }

  member(node: JsonNode | undefined, key: string): JsonNode | undefined {
    return node?.children?.findLast((child) => child.name === key);
  }

  /** Turns spans of a string's decoded bytes, in order, into spans of its text that cut no escape. */
  asWritten<T extends Span>(node: JsonNode, spans: readonly T[]): T[] {
    const raw = this.raw(node);
    let at = 1;
    let decoded = 0;
    let escape = 0;
    const moveTo = (offset: number): number => {
      while (decoded < offset) {
        if (escape < at) escape = raw.indexOf("\\", at);
        if (escape === -1) escape = Infinity;
        const plain = Math.min(escape - at, offset - decoded);
        const [written, bytes] = plain > 0 ? [plain, plain] : escapeSizes(raw.slice(at, at + 12));
        at += written;
        decoded += bytes;
      }
      return at;
    };
    return spans.map((span) => ({ ...span, start: moveTo(span.start), end: moveTo(span.end) }));
  }

  #value(depth: number): JsonNode {
    const opener = this.#next();
    const node: JsonNode = {
      opener,
      start: this.#at,
      end: 0,
      children: undefined,
      key: undefined,
      name: "",
    };
    if (opener === "{" || opener === "[")
      node.children = this.#children(opener === "{" ? "}" : "]", depth);
    else if (opener === '"') {
      this.#at++;
      while (this.text[this.#at] !== '"') this.#take(STRING_PART);
      this.#at++;
    } else this.#take(SCALAR);
    node.end = this.#at;
    return node;
  }

  #children(closer: string, depth: number): JsonNode[] {
    if (depth === MAX_NESTING) throw unreadable(`is nested more than ${MAX_NESTING} levels deep`);
    const children: JsonNode[] = [];
    this.#at++;
    while (this.#next() !== closer) {
      if (children.length > 0) this.#expect(",");
      const key = closer === "}" ? this.#value(depth + 1) : undefined;
      if (key && key.opener !== '"') throw unreadable("is not valid JSON");
      if (key) this.#expect(":");
      const child = this.#value(depth + 1);
      child.key = key;
      child.name = this.word(key);
      children.push(child);
    }
    this.#at++;
    return children;
  }

  /** Skips spacing. Empty at the end. */
  #next(): string {
    for (; ; this.#at++) {
      const next = this.text.charAt(this.#at);
      if (next !== " " && next !== "\n" && next !== "\r" && next !== "\t") return next;
    }
  }

  #expect(mark: string): void {
    if (this.#next() !== mark) throw unreadable("is not valid JSON");
    this.#at++;
  }

  #take(pattern: RegExp): void {
    pattern.lastIndex = this.#at;
    if (!pattern.test(this.text) || pattern.lastIndex === this.#at)
      throw unreadable("is not valid JSON");
    this.#at = pattern.lastIndex;
  }
}

/** The length of the escape that opens the text, and that of its character in UTF-8. */
function escapeSizes(text: string): [number, number] {
  if (text[1] !== "u") return [2, 1];
  if (/^\\ud[89ab]..\\ud[c-f]/i.test(text)) return [12, 4];
  const code = parseInt(text.slice(2, 6), 16);
  return [6, Buffer.byteLength(String.fromCharCode(code))];
}
