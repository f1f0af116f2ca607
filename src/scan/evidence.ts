// A hit leads to a rotation, so a scan needs more evidence than the masker does. It needs a long piece of the random
// part of a value. A piece that other text would share does not count, such as a key's public half.
import { type Part, secretParts } from "../detect/parts.js";
import { isTemplateValue } from "../detect/stand-ins.js";
import { type Stretch, tellingStretches } from "../detect/stretches.js";
import { Finder, type Match } from "../mask/search/finder.js";
import { type Piece, widen } from "../mask/search/form-index.js";
import { FRAGMENT, type NamedPart, SHORT } from "../mask/forms/forms.js";

export interface Sighting {
  /** The names that the part goes by: several lanes can hold one value. */
  names: readonly string[];
  /** False for a value so small that a large text may hold it. */
  certain: boolean;
}

/** Longer than any run of fixed bytes in the encoding of a key. */
const KEY_EVIDENCE = 40;
/** For a value with nothing random in it, a match of this length counts as the whole. */
const AS_GOOD_AS_WHOLE = 512;

export class Evidence {
  readonly finder: Finder;
  readonly #parts = new Map<string, { part: NamedPart; names: string[]; stretches?: Stretch[] }>();
  readonly #shared = new Map<string, boolean>();

  constructor(parts: readonly NamedPart[]) {
    for (const part of parts) {
      if (part.encodedOnly ?? (part.needsName && isTemplateValue(part.text))) continue;
      const known = this.#parts.get(idOf(part));
      if (!known) this.#parts.set(idOf(part), { part, names: [part.name] });
      else if (!known.names.includes(part.name)) known.names.push(part.name);
    }
    this.finder = new Finder([...this.#parts.values()].map(({ part }) => part));
  }

  /** What a match that was found in `bytes` shows. */
  sightings({ pieces, text, end }: Match, bytes: Buffer): Sighting[] {
    const found = new Map<NamedPart, Sighting>();
    for (const piece of pieces) {
      const { part, kind } = piece.form;
      // A line is also found as a stretch of the whole, which says where in the value it lies.
      if (found.has(part) || kind === "line") continue;
      const known = this.#parts.get(idOf(part)) ?? { names: [], stretches: [] };
      known.stretches ??= particularStretches(part);
      const wide = widen(piece, text, AS_GOOD_AS_WHOLE);
      if (!this.#proves(wide, known.stretches) || opensAnotherToken(wide, bytes, end)) continue;
      found.set(part, { names: known.names, certain: part.needsName ?? !isSmall(part.text) });
    }
    return [...found.values()];
  }

  #proves(piece: Piece, stretches: readonly Stretch[]): boolean {
    const { form, offset } = piece;
    const length = piece.end - piece.start;
    if (length >= (form.certain ?? form.bytes.length)) return true;
    if (stretches.length === 0) return length >= AS_GOOD_AS_WHOLE && !this.#isShared(piece);
    const scale = form.part.text.length / form.bytes.length;
    const covers = ({ from, to, needed }: Stretch): boolean =>
      Math.round(Math.min(to, (offset + length) * scale) - Math.max(from, offset * scale)) >=
      needed;
    return stretches.some(covers) && !this.#isShared(piece);
  }

  /** Whether another value in the catalog has the same stretch. */
  #isShared({ form, offset, start, end }: Piece): boolean {
    const stretch = form.bytes.subarray(offset, offset + end - start);
    const key = stretch.toString("latin1");
    const shared =
      this.#shared.get(key) ??
      this.finder.forms.some(
        ({ part, bytes }) => part.name !== form.part.name && bytes.includes(stretch),
      );
    this.#shared.set(key, shared);
    return shared;
  }
}

/** Tokens of one vendor or account can begin with the same random-looking text, and differ after it. */
function opensAnotherToken(
  { form, offset, start, end }: Piece,
  bytes: Buffer,
  after: number,
): boolean {
  if (offset > 0 || end - start + FRAGMENT > form.bytes.length) return false;
  const [rest = ""] = /^[\w+/-]{12,}/.exec(bytes.toString("latin1", after, after + 64)) ?? [];
  // A leak that was redacted by hand goes on with xxxx.
  return new Set(rest).size > 4;
}

const idOf = ({ text, key, needsName }: Part): string => (needsName ? `${key}\0${text}` : text);

const isSmall = (text: string): boolean =>
  Buffer.byteLength(text) < SHORT || /^\d{0,11}$/.test(text);

/** The stretches of a part that no other text would hold. */
function particularStretches({ text, key, format }: Part): Stretch[] {
  if (format === "binary") return [];
  if (format === "pem") return [privateHalf(text)];
  const decoded = /^[\w+/-]{24,}=*$/.test(text)
    ? Buffer.from(text, "base64").toString("latin1")
    : "";
  if (/^[\t-~]+$/.test(decoded)) {
    return secretParts(decoded, key).flatMap((part) => {
      const at = decoded.indexOf(part.text);
      return at === -1 ? [] : particularStretches(part).map((stretch) => moved(stretch, at, 4 / 3));
    });
  }
  return (
    tellingStretches(text, format)
      .filter(({ from, to, needed }) => needed <= FRAGMENT && to - from >= FRAGMENT)
      // A long token often opens with an encoded version or account number.
      .map(({ from, to }) => ({ from: to - from >= 64 ? from + 24 : from, to, needed: FRAGMENT }))
  );
}

function moved({ from, to, needed }: Stretch, by: number, scale: number): Stretch {
  return { from: (from + by) * scale, to: (to + by) * scale, needed: needed * scale };
}

/** A private key opens with fixed bytes and a copy of its public key, which is printed freely. */
function privateHalf(body: string): Stretch {
  const bytes = Buffer.from(body, "base64");
  if (bytes.length > 43 && bytes.toString("latin1", 0, 23) === "openssh-key-v1\0\0\0\0\x04none") {
    // The public key comes twice. After it an Ed25519 key has 32 secret bytes, and others have more.
    const publicLength = bytes.readUInt32BE(39);
    const from = 59 + 2 * publicLength;
    const to = publicLength < 128 ? from + 32 : bytes.length - 80;
    return moved({ from, to, needed: 24 }, 0, body.length / bytes.length);
  }
  const isRsa = bytes.length > 500;
  // An elliptic-curve key has its public point last.
  const to = isRsa || bytes.length < 100 ? body.length : body.length * 0.55;
  return { from: isRsa ? body.length / 4 : 16, to, needed: KEY_EVIDENCE };
}
