// Chooses the bytes to overwrite: all that the masker would hide of each leaked value.
import type { Span } from "../../mask/search/edges.js";
import { Finder, REACH } from "../../mask/search/finder.js";
import type { Sighting } from "../evidence.js";
import type { Scan } from "../search.js";
import { BLOCK, BUFFER_BYTES } from "../text.js";

type Sighted = Span & Sighting;

export class ExposedSpans {
  readonly #finder: Finder;

  /** Only the values of `marked` lanes may go. */
  constructor(
    private readonly scan: Scan,
    private readonly marked: ReadonlySet<string>,
  ) {
    this.#finder = new Finder(
      scan.parts.filter(
        ({ name }) => scan.isExposed(scan.valueNamed(name)) && this.#isMarked(name),
      ),
    );
  }

  /** In order of their start. They may overlap. */
  in(text: Buffer): Span[] {
    const spans: Span[] = [];
    for (const { base, bytes, from, to } of blocksOf(text)) {
      const sighted = this.#sightings(bytes);
      const hits = sighted.filter(({ certain }) => certain);
      const unmarked = hits.filter(({ names }) => !names.every((name) => this.#isMarked(name)));
      // A short match may be chance, and stays. It goes too if a certain hit of the same value is beside it.
      const doubts = sighted.filter(
        (each) => !each.certain && !hits.some((hit) => isBeside(each, hit)),
      );
      for (const { start, end } of this.#finder.find(bytes)) {
        if (start >= to || end <= from) continue;
        if (unmarked.some((hit) => hit.start < end && start < hit.end)) continue;
        if (doubts.some((doubt) => doubt.start <= start && end <= doubt.end)) continue;
        spans.push({ start: base + start, end: base + end });
      }
    }
    return spans.sort((a, b) => a.start - b.start);
  }

  /** The lanes that a scan of the text would find. */
  lanesIn(text: Buffer): Set<string> {
    const lanes = new Set<string>();
    for (const { bytes, from, to } of blocksOf(text))
      for (const { start, end, certain, names } of this.#sightings(bytes))
        if (certain && start < to && end > from)
          for (const name of names) lanes.add(this.scan.valueNamed(name).lane);
    return lanes;
  }

  #sightings(bytes: Buffer): Sighted[] {
    const { evidence } = this.scan;
    return evidence.finder
      .find(bytes)
      .flatMap((match) =>
        evidence
          .sightings(match, bytes)
          .map((each) => ({ ...each, start: match.start, end: match.end })),
      );
  }

  #isMarked(name: string): boolean {
    return this.marked.has(this.scan.valueNamed(name).lane);
  }
}

function isBeside(a: Sighted, b: Sighted): boolean {
  return (
    a.start < b.end + REACH &&
    b.start < a.end + REACH &&
    a.names.some((name) => b.names.includes(name))
  );
}

/** The same overlapping blocks as a search takes. A match counts in a block if it touches `from` to `to`. */
function* blocksOf(
  text: Buffer,
): Generator<{ base: number; bytes: Buffer; from: number; to: number }> {
  for (let base = 0, isLast = false; !isLast; base += BLOCK) {
    const bytes = text.subarray(base, base + BUFFER_BYTES);
    isLast = bytes.length < BUFFER_BYTES;
    yield { base, bytes, from: base === 0 ? 0 : REACH, to: bytes.length - (isLast ? 0 : REACH) };
  }
}
