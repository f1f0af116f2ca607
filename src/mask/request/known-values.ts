// Finds values in text of any size, and takes more of them at any time.
import type { HeldByProject } from "../../detect/chance.js";
import { soundsSecret } from "../../detect/names.js";
import { isTemplateValue } from "../../detect/stand-ins.js";
import { type NamedSecret, Secret } from "../../model/secret.js";
import type { Span } from "../search/edges.js";
import { RARE } from "../forms/encodings.js";
import { Finder, type Match, nameOf, REACH } from "../search/finder.js";
import { type NamedPart, partsOf, type Share } from "../forms/forms.js";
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

/** The finder takes no more at once, of a text or of a value. */
const CHUNK = 128 * 1024;
/** Groups are merged up to this many parts, which bounds what one more value can cost. */
const LARGEST_MERGE = 512;

/** Parts that share their finders, each of which is built at its first use. */
interface Group {
  parts: (NamedPart & { of: string })[];
  finders: Partial<Record<Share | "all", Finder>>;
}

export class KnownValues {
  /** By their text. One that is a plain word is masked after each of its names. */
  readonly #values = new Map<string, KnownSecret[]>();
  readonly #groups: Group[] = [];
  #added: (KnownSecret & { of: string })[] = [];

  constructor(private readonly project?: HeldByProject) {}

  has(text: string): boolean {
    return this.#values.has(text);
  }

  add(value: KnownSecret): void {
    const { name, key = name } = value;
    const text = value.secret.reveal().trim();
    const same = this.#values.get(text) ?? [];
    if (text === "" || same.some((each) => (each.key ?? each.name) === key)) return;
    this.#values.set(text, [...same, value]);
    for (let at = 0; at < text.length; at += CHUNK / 2) {
      // The last piece reaches back, so that it is never a short word.
      const from = Math.max(0, Math.min(at, text.length - CHUNK / 2));
      this.#added.push({
        name,
        key,
        secret: new Secret(text.slice(from, from + CHUNK / 2)),
        of: text,
      });
    }
  }

  /** Returns what it removed. */
  remove(isMeant: (text: string) => boolean): KnownSecret[] {
    const gone = new Map([...this.#values].filter(([text]) => isMeant(text)));
    for (const text of gone.keys()) this.#values.delete(text);
    this.#added = this.#added.filter(({ of }) => !gone.has(of));
    for (const group of this.#groups.filter(({ parts }) => parts.some(({ of }) => gone.has(of)))) {
      group.parts = group.parts.filter(({ of }) => !gone.has(of));
      group.finders = {};
    }
    return [...gone.values()].flat();
  }

  /** In no order, and they may overlap. */
  find(bytes: Buffer): Hit[] {
    this.#group();
    const hits: Hit[] = [];
    for (let from = 0; from < bytes.length && this.#groups.length > 0; from += CHUNK) {
      const first = Math.max(0, from - REACH);
      // A copy, since the finder needs bytes that begin on a word of memory.
      const chunk = Buffer.from(bytes.subarray(first, from + CHUNK + REACH));
      for (const group of this.#groups)
        for (const match of matchesOf(group, chunk)) {
          const start = first + match.start;
          const end = first + match.end;
          if (end > from && start < from + CHUNK && !mayBeAnAnswer(match))
            hits.push({ start, end, name: nameOf(match), quote: match.quote });
        }
    }
    return hits;
  }

  /** Each group costs a pass over the text, so those of a like size are merged. */
  #group(): void {
    if (this.#added.length === 0) return;
    let parts: Group["parts"] = partsOf(this.#added, this.project);
    for (let last; (last = this.#groups.at(-1)?.parts); this.#groups.pop()) {
      if (last.length > 2 * parts.length || last.length + parts.length > LARGEST_MERGE) break;
      parts = [...last, ...parts];
    }
    this.#groups.push({ parts, finders: {} });
    this.#added = [];
  }
}

function* matchesOf({ parts, finders }: Group, chunk: Buffer): Generator<Match> {
  const find = (only?: Share): Match[] =>
    (finders[only ?? "all"] ??= new Finder(parts, only)).find(chunk);
  if (parts.length <= LARGEST_MERGE) return yield* find();
  // With thousands of values, indexing an encoding takes far longer than to see that the text has none.
  const written = chunk.toString("latin1");
  const symbols = symbolReader.read(chunk).toString("latin1");
  yield* find("usual");
  for (const [share, { mayBeIn }] of Object.entries(RARE))
    if (mayBeIn(written, symbols)) yield* find(share as Share);
}

/** A string that is one word, such as `test` or `frontend`, is likelier a person's answer than `printenv`'s. */
function mayBeAnAnswer({ start, pieces: [piece] }: Match): boolean {
  const part = piece?.form.part;
  return (
    start === 0 &&
    part?.needsName === true &&
    (isTemplateValue(part.text) || !soundsSecret(part.key))
  );
}
