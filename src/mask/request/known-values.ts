// Finds values in text of any size, and takes more of them at any time. A command's output is masked for a few
// values, and a whole conversation for many, so this is more careful than the stream masker to spare plain words.
import { type NamedSecret, Secret } from "../../model/secret.js";
import { escapeRegExp } from "../../model/text.js";
import { isCommonplace } from "../commonplace.js";
import type { Span } from "../edges.js";
import { Finder, type Match, nameOf, REACH } from "../finder.js";
import { type NamedPart, partsOf, SHORT } from "../forms.js";
import { isOrdinaryText } from "../parts.js";
import { isPlainText } from "../words.js";

export interface Hit extends Span {
  name: string;
  /** What has to stand around the marker to keep JSON inside the text valid. */
  quote?: string;
}

export interface LabelledSecret extends NamedSecret {
  /** For a value that may well be an ordinary word: it is masked only after this name. */
  label?: string;
}

/** The finder takes no more at once, of a text or of a value. */
const CHUNK = 128 * 1024;
/** Groups are merged up to this many values, which bounds what one more value can cost. */
const LARGEST_MERGE = 256;
/** Fewer bytes of plain words say nothing of the value that they are from. */
const SHORTEST_PHRASE = 24;
const ASSIGNMENT = String.raw`(?:\\{0,7}["'])?\]? {0,3}(?:=>|[=:]) {0,3}(?:\\{0,7}["'])?`;

/** Values that share a finder, which is built at its first use. */
interface Group {
  values: Map<string, NamedPart[]>;
  finder?: Finder;
}

export class KnownValues {
  readonly #seen = new Set<string>();
  readonly #groups: Group[] = [];
  #added = new Map<string, NamedPart[]>();
  /** By label, the name of each value. */
  readonly #labelled = new Map<string, Map<string, string>>();
  #labels: RegExp | undefined;

  has(text: string): boolean {
    return this.#seen.has(text);
  }

  add({ name, secret, label }: LabelledSecret): void {
    const text = secret.reveal().trim();
    if (text === "" || this.#seen.has(text)) return;
    if (label !== undefined || text.length < 4 || isCommonplace(text.toLowerCase()))
      this.#addLabelled(label ?? name, text, name);
    else this.#addParts(text, name);
  }

  #addParts(text: string, name: string): void {
    this.#seen.add(text);
    const parts: NamedPart[] = [];
    for (let at = 0; at < text.length; at += CHUNK / 2) {
      // The last piece reaches back, so that it is never a short word.
      const from = Math.max(0, Math.min(at, text.length - CHUNK / 2));
      const found = partsOf({ name, secret: new Secret(text.slice(from, from + CHUNK / 2)) });
      // Beside a URL's password, plain words are options such as `w=majority`.
      const isLogin = /^[\w+:]+:\/\/\S+$/.test(text) && found.some(({ reason }) => reason === "credential");
      for (const part of found)
        if (!isOrdinaryText(part) || (part.reason !== "incidental" && !isLogin))
          parts.push(sparingUser(part, text));
    }
    this.#added.set(text, parts);
  }

  /** For good: adding it again does nothing. */
  remove(text: string): void {
    this.#seen.add(text);
    this.#added.delete(text);
    for (const group of this.#groups) if (group.values.delete(text)) group.finder = undefined;
  }

  /** In no order, and they may overlap. `text` is the bytes, one character for each. */
  find(bytes: Buffer, text: string): Hit[] {
    this.#group();
    const hits = this.#findLabelled(text);
    for (let from = 0; from < bytes.length && this.#groups.length > 0; from += CHUNK) {
      const first = Math.max(0, from - REACH);
      // The line break keeps a stock default that opens a string from being taken for `printenv`'s output.
      const chunk = Buffer.concat([Buffer.from("\n"), bytes.subarray(first, from + CHUNK + REACH)]);
      for (const group of this.#groups)
        for (const match of (group.finder ??= new Finder([...group.values.values()].flat())).find(chunk)) {
          const [start, end] = [Math.max(0, first + match.start - 1), first + match.end - 1];
          if (end > from && start < from + CHUNK && !isPlainPiece(match, chunk))
            hits.push({ start, end, name: nameOf(match), quote: match.quote });
        }
    }
    return hits;
  }

  /** Each group costs a pass over the text, so those of a like size are merged. */
  #group(): void {
    if (this.#added.size === 0) return;
    let values = this.#added;
    for (let last; (last = this.#groups.at(-1)?.values); this.#groups.pop()) {
      if (last.size > 2 * values.size || last.size + values.size > LARGEST_MERGE) break;
      values = new Map([...last, ...values]);
    }
    this.#groups.push({ values });
    this.#added = new Map();
  }

  #addLabelled(label: string, text: string, name: string): void {
    const values = this.#labelled.get(label) ?? new Map<string, string>();
    if (values.size === 0) this.#labels = undefined;
    this.#labelled.set(label, values.set(Buffer.from(text).toString("latin1"), name));
  }

  #findLabelled(text: string): Hit[] {
    if (this.#labelled.size === 0) return [];
    this.#labels ??= new RegExp(
      String.raw`(?<=^|\W|\\[nt])(${[...this.#labelled.keys()].map(escapeRegExp).join("|")})${ASSIGNMENT}`,
      "g",
    );
    const hits: Hit[] = [];
    for (let match; (match = this.#labels.exec(text));) {
      const start = match.index + match[0].length;
      for (const [value, name] of this.#labelled.get(match[1] ?? "") ?? []) {
        const end = start + value.length;
        if (text.startsWith(value, start) && !/^[./-]?\w/.test(text.slice(end, end + 2)))
          hits.push({ start, end, name, quote: /(\\*"): *$/.exec(match[0])?.[1] });
      }
    }
    return hits;
  }
}

/** In `postgres://shop:shop@db` the password is the project's name. */
function sparingUser(part: NamedPart, value: string): NamedPart {
  const isUser = /^[a-z_]{1,16}$/.test(part.text) && value.includes(`//${part.text}:${part.text}@`);
  return isUser ? { ...part, label: { text: part.text, kind: "user" } } : part;
}

/** Such as the `password` of `my-password-4821`, or the `sk-ant-api03-` that opens a key. */
function isPlainPiece({ pieces, start, end }: Match, bytes: Buffer): boolean {
  const length = (pieces.at(-1)?.end ?? 0) - (pieces[0]?.start ?? 0);
  const isPiece = pieces.every(
    ({ form }) =>
      (form.kind === "text" || form.kind === "line") &&
      length < Math.min(SHORTEST_PHRASE, form.bytes.length) &&
      // Anything this short reads as plain, and is the end of a value that began on another line.
      (length >= SHORT || isPlainText(form.part.text)),
  );
  const written = isPiece ? bytes.toString("latin1", start, end) : "";
  // Spaced out as `od -c` prints it, the end of `password123` is also the head of a table.
  return /[a-z]{3}|^[\d ]* {3}[\d ]*$/i.test(written) && !written.includes("\0") && isPlainText(written);
}
