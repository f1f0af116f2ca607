import type { HeldByProject } from "../detect/chance.js";
import type { NamedSecret } from "../model/secret.js";
import { Finder, type Match, nameOf, REACH } from "./search/finder.js";
import { partsOf } from "./forms/forms.js";
import { marker } from "../model/marker.js";

const LARGEST_CHUNK = 256 * 1024;
const NOTHING = Buffer.alloc(0);
// eslint-disable-next-line no-control-regex
const COLOUR_CODE = /\x1b\[[\d;:]{0,60}m/g;
// eslint-disable-next-line no-control-regex
const SPACING = /^(?:[\s\0'"`$]|\\+[nrt"]|\x1b\[[\d;:?]*[A-Za-z])*/;
const LONGEST_COLOUR_CODE = 63;

/** The part of a `Finder` that a masker uses. */
export type Search = Pick<Finder, "find" | "undecidedFrom">;

/** Where a masker has got to, as plain data. It holds unmasked output. */
export interface MaskerState {
  bytes: Buffer;
  answered: number;
  inMarker: boolean;
}

export function finderFor(secrets: readonly NamedSecret[], project?: HeldByProject): Finder {
  return new Finder(partsOf(secrets, project));
}

/**
 * Masks one stream. Each call returns the output that has become certain. The last `REACH` bytes
 * wait for more input, a pause or the end, which is why it does not matter how writes are split.
 */
export class Masker {
  /** Whether any marker has been written. */
  hasMasked = false;
  /** `#answered` bytes that were already released and are kept as context, then `#waiting` that were not. */
  #chunks: Buffer[] = [];
  #answered = 0;
  #waiting = 0;
  /** Whether the output so far ends in a marker, which a match that goes on must not repeat. */
  #inMarker = false;

  /** Output may point into the memory that `allocate` returned, so use it before that memory is reused. */
  constructor(
    private readonly finder: Search,
    private readonly allocate = (size: number): Buffer => Buffer.allocUnsafeSlow(size),
  ) {}

  /** The chunk may be reused once this returns. */
  write(chunk: Buffer): Buffer {
    if (chunk.length > LARGEST_CHUNK) {
      const middle = chunk.length >> 1;
      const first = Buffer.from(this.write(chunk.subarray(0, middle)));
      return Buffer.concat([first, this.write(chunk.subarray(middle))]);
    }
    this.#waiting += chunk.length;
    const isEnough = this.#waiting >= 2 * REACH;
    this.#chunks.push(isEnough ? chunk : Buffer.from(chunk));
    return isEnough ? this.#release((bytes) => bytes.length - REACH) : NOTHING;
  }

  /** Releases all but an ending that is 8 bytes or more of a value, or any start of a short one. */
  pause(): Buffer {
    return this.#release((bytes) => this.finder.undecidedFrom(bytes), true);
  }

  end(): Buffer {
    return this.#release((bytes) => bytes.length);
  }

  /** Gives up what it holds back, for another masker to `resume` from. */
  suspend(): MaskerState {
    this.#waiting = 0;
    return {
      bytes: Buffer.concat(this.#chunks),
      answered: this.#answered,
      inMarker: this.#inMarker,
    };
  }

  resume({ bytes, answered, inMarker }: MaskerState): void {
    this.#chunks = [bytes];
    this.#answered = answered;
    this.#waiting = bytes.length - answered;
    this.#inMarker = inMarker;
  }

  /** What replaces `length` hidden bytes. With `continues`, the match has its marker already. */
  protected cover(match: Match, continues: boolean, length: number, colour: string): Buffer {
    const text = continues ? "" : match.quote + marker(nameOf(match)) + match.quote;
    return Buffer.from(text + colour);
  }

  #release(cutIn: (bytes: Buffer) => number, isPause = false): Buffer {
    if (this.#waiting === 0) return NOTHING;
    const bytes = this.allocate(this.#answered + this.#waiting);
    let filled = 0;
    for (const chunk of this.#chunks) filled += chunk.copy(bytes, filled);
    let cut = Math.max(this.#answered, cutIn(bytes));
    const matches = this.finder.find(bytes);
    if (isPause) cut = pastCertainMatch(bytes, matches, cut);
    const output = this.#mask(bytes, matches, cut);
    const keepFrom = Math.max(0, cut - REACH);
    this.#chunks = [bytes.subarray(keepFrom)];
    this.#answered = cut - keepFrom;
    this.#waiting = bytes.length - cut;
    return output;
  }

  #mask(bytes: Buffer, matches: readonly Match[], cut: number): Buffer {
    const output: Buffer[] = [];

    let at = this.#answered;
    const show = (end: number): void => {
      if (end <= at) return;
      output.push(bytes.subarray(at, end));
      this.#inMarker = false;
      at = end;
    };
    for (const match of matches) {
      const end = Math.min(match.end, cut);
      if (end <= Math.max(at, match.start)) continue;
      const continues = this.#inMarker && match.start < at;
      show(match.start);
      const colour = colourCodes(bytes, at, end);
      output.push(this.cover(match, continues, end - at, colour));
      this.hasMasked = true;
      this.#inMarker = true;
      at = end;
    }
    show(cut);
    return output.length === 1 ? (output[0] ?? NOTHING) : Buffer.concat(output);
  }
}

/**
 * Moves a pause's cut past a match that is already certain, so that its marker shows at once. A short
 * value at the very end is not certain: the next byte may make it part of a longer word.
 */
function pastCertainMatch(bytes: Buffer, matches: readonly Match[], cut: number): number {
  for (const { start, end, pieces } of matches) {
    const mayGrow = end === bytes.length && pieces.every(({ form }) => form.wholeWord);
    if (start <= cut && end > cut && !mayGrow) cut = end;
  }
  // Spacing and quotes after a match belong to a prompt or end a line, unless the value has them there.
  const inValue = matches.some(
    ({ text, pieces }) => text === bytes && pieces.at(-1)?.end === bytes.length,
  );
  const followsMatch = !inValue && matches.some(({ end }) => end === cut);
  const [spacing = ""] = SPACING.exec(bytes.toString("latin1", cut)) ?? [];
  return followsMatch ? cut + spacing.length : cut;
}

/** The colour codes that begin in hidden bytes. Without them a highlight would never end. */
function colourCodes(bytes: Buffer, start: number, end: number): string {
  if (!bytes.subarray(start, end).includes(0x1b)) return "";
  const text = bytes.toString("latin1", start, end + LONGEST_COLOUR_CODE);
  return [...text.matchAll(COLOUR_CODE)].filter((code) => code.index < end - start).join("");
}
