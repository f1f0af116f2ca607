// Runs the matcher over a text of any size, for a set of values that can change at any time.
import type { HeldByProject } from "../../detect/chance.js";
import { markChanceParts, secretParts } from "../../detect/parts.js";
import type { NamedSecret } from "../../model/secret.js";
import { mayBeAnAnswer } from "../search/labelled-values.js";
import type { Span } from "../search/edges.js";
import { RARE_ENCODINGS } from "../forms/encodings.js";
import { Finder, type Match, nameOf, REACH } from "../search/finder.js";
import type { FormSet, NamedPart } from "../forms/forms.js";
import { symbolReader } from "../forms/symbols.js";

export interface Hit extends Span {
  name: string;
  /** What has to stand around the marker to keep JSON inside the text valid. */
  quote?: string;
}

export interface KnownSecret extends NamedSecret {
  /** The name that it has in a file or the environment. Absent for a value that was stored. */
  key?: string;
}

/** A `KnownSecret` that has been opened. */
export interface KnownValue {
  name: string;
  key?: string;
  text: string;
}

/** The finder takes no more of a text at once. */
const CHUNK = 128 * 1024;
/** A longer value is indexed in slices of this length. */
const SLICE = CHUNK / 2;
/** Batches are merged up to this many parts, which bounds what one more value can cost. */
const LARGEST_MERGE = 512;

interface ValuePart extends NamedPart {
  /** The text of the value that it is a part of. */
  whole: string;
}

/** Parts that share their finders, each of which is built at its first use. */
interface Batch {
  parts: ValuePart[];
  finders: Partial<Record<FormSet | "all", Finder>>;
}

export class KnownValues {
  /** By their text. One that is a plain word is masked after each of its names. */
  readonly #values = new Map<string, KnownValue[]>();
  readonly #batches: Batch[] = [];
  #notIndexed: KnownValue[] = [];

  constructor(private readonly project?: HeldByProject) {}

  has(text: string): boolean {
    return this.#values.has(text);
  }

  add(value: KnownValue): void {
    const { name, key = name, text } = value;
    const same = this.#values.get(text) ?? [];
    if (text === "" || same.some((each) => (each.key ?? each.name) === key)) return;
    this.#values.set(text, [...same, value]);
    this.#notIndexed.push(value);
  }

  /** Returns what it removed. */
  remove(isMeant: (text: string) => boolean): KnownValue[] {
    const gone = new Map([...this.#values].filter(([text]) => isMeant(text)));
    for (const text of gone.keys()) this.#values.delete(text);
    this.#notIndexed = this.#notIndexed.filter(({ text }) => !gone.has(text));
    for (const batch of this.#batches) {
      const kept = batch.parts.filter(({ whole }) => !gone.has(whole));
      if (kept.length < batch.parts.length) batch.finders = {};
      batch.parts = kept;
    }
    return [...gone.values()].flat();
  }

  /** In no order, and they may overlap. */
  find(bytes: Buffer): Hit[] {
    this.#indexNewValues();
    const hits: Hit[] = [];
    for (let from = 0; from < bytes.length && this.#batches.length > 0; from += CHUNK) {
      const first = Math.max(0, from - REACH);
      // A copy, since the finder needs bytes that begin on a word of memory.
      const chunk = Buffer.from(bytes.subarray(first, from + CHUNK + REACH));
      for (const batch of this.#batches) {
        for (const match of matchesOf(batch, chunk)) {
          const part = match.pieces[0]?.form.part;
          if (match.start === 0 && part && mayBeAnAnswer(part)) continue;
          const start = first + match.start;
          const end = first + match.end;
          if (end > from && start < from + CHUNK)
            hits.push({ start, end, name: nameOf(match), quote: match.quote });
        }
      }
    }
    return hits;
  }

  /** Each batch costs a pass over the text, so the new one takes in earlier ones of a like size. */
  #indexNewValues(): void {
    if (this.#notIndexed.length === 0) return;
    let parts = markChanceParts(this.#notIndexed.flatMap(partsOfValue), this.project);
    for (const { parts: earlier } of this.#batches.toReversed()) {
      if (earlier.length > 2 * parts.length || earlier.length + parts.length > LARGEST_MERGE) break;
      parts = [...earlier, ...parts];
      this.#batches.pop();
    }
    this.#batches.push({ parts, finders: {} });
    this.#notIndexed = [];
  }
}

function partsOfValue({ name, key = name, text }: KnownValue): ValuePart[] {
  const slices: string[] = [];
  for (let at = 0; at < text.length; at += SLICE) {
    // The last slice overlaps the one before, so that it is never a short word.
    const from = Math.max(0, Math.min(at, text.length - SLICE));
    slices.push(text.slice(from, from + SLICE));
  }
  const parts = slices.flatMap((slice) => secretParts(slice, key));
  return parts.map((part) => ({ ...part, name, whole: text }));
}

/** A generator, since each match must be used before the next finder overwrites its text. */
function* matchesOf({ parts, finders }: Batch, chunk: Buffer): Generator<Match> {
  const find = (only?: FormSet): Match[] => {
    const finder = finders[only ?? "all"] ?? new Finder(parts, only);
    finders[only ?? "all"] = finder;
    return finder.find(chunk);
  };
  if (parts.length <= LARGEST_MERGE) return yield* find();
  // With thousands of values, indexing an encoding takes far longer than to see that the text has none.
  const written = chunk.toString("latin1");
  const symbols = symbolReader.read(chunk).toString("latin1");
  yield* find("usual");
  for (const [set, { mayBeIn }] of Object.entries(RARE_ENCODINGS))
    if (mayBeIn(written, symbols)) yield* find(set as FormSet);
}
