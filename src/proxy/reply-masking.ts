// Masks replies without changing their length, so that Content-Length, ranges and binary framing
// still hold.
import { setImmediate as nextTurn } from "node:timers/promises";
import { finderFor, Masker } from "../mask/masker.js";
import { type Finder, type Match, nameOf } from "../mask/search/finder.js";
import { marker, MARKER_PREFIX } from "../model/marker.js";
import type { Secret } from "../model/secret.js";
import type { ProxiedValue } from "./bound-value.js";

const PADDING = "*";
const MOST_CLEAN_LINES = 500;
/** The most that is masked without a break. A text full of values takes a second for 20 MB. */
export const TURN_BYTES = 256 * 1024;
const LONGEST_HEAD = 16 * 1024;

/** Writes the longest marker that fits where the value was, and pads it. */
export class SameLengthMasker extends Masker {
  protected override cover(match: Match, continues: boolean, length: number): Buffer {
    if (continues) return Buffer.alloc(length, PADDING);
    const keepsQuotes = length === match.end - match.start && length >= 2 * match.quote.length;
    const quote = keepsQuotes ? match.quote : "";
    const room = length - 2 * quote.length;
    const markers = [marker(nameOf(match)), `${MARKER_PREFIX}]`];
    const fitting = markers.find((text) => text.length <= room) ?? "";
    return Buffer.from(quote + fitting.padEnd(room, PADDING) + quote, "latin1");
  }
}

/** What to mask in the replies of one host. */
export class ReplyMasking {
  #latest: { secrets: Secret[]; finder: Finder } | undefined;
  /** Lines in which the latest finder found nothing. */
  readonly #cleanLines = new Set<string>();

  constructor(
    private readonly values: readonly ProxiedValue[],
    readonly onMasked: () => void,
  ) {}

  /** It is built again when a value has been replaced. */
  get finder(): Finder {
    const { values } = this;
    if (!this.#latest?.secrets.every((secret, at) => secret === values[at]?.value)) {
      const finder = finderFor(values.flatMap(({ toMask }) => toMask));
      this.#latest = { secrets: values.map(({ value }) => value), finder };
      this.#cleanLines.clear();
    }
    return this.#latest.finder;
  }

  mask(bytes: Buffer): Buffer {
    const masker = new SameLengthMasker(this.finder, (size) => Buffer.allocUnsafe(size));
    const masked = Buffer.concat([masker.write(bytes), masker.end()]);
    if (masker.hasMasked) this.onMasked();
    return masked;
  }

  /** Like `mask`, but lets other work run meanwhile. */
  async maskInTurns(bytes: Buffer): Promise<Buffer> {
    const masker = new SameLengthMasker(this.finder);
    const output: Buffer[] = [];
    for (let at = 0; at < bytes.length; at += TURN_BYTES) {
      output.push(masker.write(bytes.subarray(at, at + TURN_BYTES)));
      await nextTurn();
    }
    output.push(masker.end());
    if (masker.hasMasked) this.onMasked();
    return Buffer.concat(output);
  }

  maskText(text: string): string {
    return this.mask(Buffer.from(text, "latin1")).toString("latin1");
  }

  /** A host sends the same headers with most replies, so each line is searched only once. */
  areClean(lines: readonly string[]): boolean {
    const { finder } = this;
    const unseen = lines.filter((line) => !this.#cleanLines.has(line));
    if (unseen.length === 0) return true;
    const text = unseen.join("\n");
    if (text.length > LONGEST_HEAD || finder.find(Buffer.from(text, "latin1")).length > 0)
      return false;
    if (this.#cleanLines.size > MOST_CLEAN_LINES) this.#cleanLines.clear();
    for (const line of unseen) this.#cleanLines.add(line);
    return true;
  }
}
