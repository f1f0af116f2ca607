// Masks replies without changing their length, so that Content-Length, ranges and binary framing still hold.
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Finder, type Match, nameOf } from "../mask/search/finder.js";
import { marker, MARKER_PREFIX } from "../model/marker.js";
import { finderFor, Masker } from "../mask/masker.js";
import type { Secret } from "../model/secret.js";
import type { ProxiedValue } from "./bound-value.js";

const PADDING = "*";
const MOST_CLEAN_LINES = 500;
/** As much as is masked at once, since a text full of values takes a second for every 20 MB. */
export const TURN_BYTES = 256 * 1024;
const LONGEST_HEAD = 16 * 1024;

export class ReplyMasker extends Masker {
  protected override cover(match: Match, continues: boolean, length: number): Buffer {
    const { quote } = match;
    const isWhole = !continues && length === match.end - match.start;
    const [room, around] =
      isWhole && length >= 2 * quote.length ? [length - 2 * quote.length, quote] : [length, ""];
    const fitting = [marker(nameOf(match)), `${MARKER_PREFIX}]`].find(
      (text) => text.length <= room,
    );
    return Buffer.from(
      around + (continues ? "" : (fitting ?? "")).padEnd(room, PADDING) + around,
      "latin1",
    );
  }
}

/** What to mask in the replies of one host. */
export class Masking {
  #latest: { values: Secret[]; finder: Finder } | undefined;
  /** Lines in which the latest finder found nothing. */
  readonly #clean = new Set<string>();

  constructor(
    private readonly credentials: readonly ProxiedValue[],
    readonly onMasked: () => void,
  ) {}

  get finder(): Finder {
    const { credentials } = this;
    if (!this.#latest?.values.every((value, at) => value === credentials[at]?.value)) {
      const finder = finderFor(credentials.flatMap(({ toMask }) => toMask));
      this.#latest = { values: credentials.map(({ value }) => value), finder };
      this.#clean.clear();
    }
    return this.#latest.finder;
  }

  /** The same bytes, if they hold nothing to mask. */
  whole(bytes: Buffer): Buffer {
    const masker = new ReplyMasker(this.finder, (size) => Buffer.allocUnsafe(size));
    const output = [masker.write(bytes), masker.end()];
    if (!masker.hasMasked) return bytes;
    this.onMasked();
    return Buffer.concat(output);
  }

  /** Like `whole`, but lets other work through meanwhile. */
  async inTurns(bytes: Buffer): Promise<Buffer> {
    const masker = new ReplyMasker(this.finder, (size) => Buffer.allocUnsafe(size));
    const output: Buffer[] = [];
    for (let at = 0; at < bytes.length; at += TURN_BYTES) {
      output.push(masker.write(bytes.subarray(at, at + TURN_BYTES)));
      await nextTurn();
    }
    output.push(masker.end());
    if (!masker.hasMasked) return bytes;
    this.onMasked();
    return Buffer.concat(output);
  }

  /** A host sends most of its headers with every reply, so each line is searched only once. */
  areClean(lines: readonly string[]): boolean {
    const { finder } = this;
    const unseen = lines.filter((line) => !this.#clean.has(line));
    if (unseen.length === 0) return true;
    const text = unseen.join("\n");
    if (text.length > LONGEST_HEAD || finder.find(Buffer.from(text, "latin1")).length > 0)
      return false;
    if (this.#clean.size > MOST_CLEAN_LINES) this.#clean.clear();
    for (const line of unseen) this.#clean.add(line);
    return true;
  }

  text(text: string): string {
    const bytes = Buffer.from(text, "latin1");
    const masked = this.whole(bytes);
    return masked === bytes ? text : masked.toString("latin1");
  }
}
