// Masking hides anything that resembles a secret. A hit leads to a rotation, so a scan counts only the
// stretches of a value that no other text would share: not a vendor's prefix, a JWT's claims, a key's public
// half, or a field that is masked merely because nothing shows it to be harmless.
import { Finder, type Match } from "../mask/finder.js";
import { type Piece, widen } from "../mask/form-index.js";
import { FRAGMENT, type NamedPart, SHORT } from "../mask/forms.js";
import { type Part, secretParts } from "../mask/parts.js";
import { isPlainText, looksRandom } from "../mask/words.js";

/** A stretch of a part's text, and how much of it in a row is evidence. */
interface Stretch {
  from: number;
  to: number;
  needed: number;
}

export interface Sighting {
  /** The names that the part goes by: several lanes can hold one value. */
  names: readonly string[];
  /** False for a value so small or plain that any text may hold it. */
  certain: boolean;
}

const VENDOR_PREFIX = /^(?:(?:[a-z]{1,16}|[A-Z]{1,16}|[A-Z][a-z]{1,15})\d{0,3}[-_.]|\d{1,20}[-_:]){1,6}/;
/** Longer than any run of fixed bytes in the encoding of a key. */
const KEY_EVIDENCE = 40;
/** So much of a text with nothing random in it stands for all of it. */
const AS_GOOD_AS_WHOLE = 512;

export class Evidence {
  readonly finder: Finder;
  readonly #parts = new Map<
    string,
    { part: NamedPart; names: string[]; stretches: Stretch[]; certain: boolean }
  >();
  readonly #shared = new Map<string, boolean>();

  constructor(parts: readonly NamedPart[]) {
    const sought = parts.filter(({ encodedOnly, label }) => !encodedOnly && !label);
    const withSecretPart = new Set(parts.filter(isSurelySecret).map(({ name }) => name));
    for (const part of sought) {
      // Where no part of a value stands out, each has to stand for it.
      const isDoubtful = !isSurelySecret(part) && withSecretPart.has(part.name);
      if (isDoubtful && !mayBePassphraseOrPin(part)) continue;
      const certain = !isDoubtful && !mayOccurByChance(part.text);
      const known = this.#parts.get(part.text);
      if (!known)
        this.#parts.set(part.text, {
          part,
          names: [part.name],
          stretches: particularStretches(part),
          certain,
        });
      else if (!known.names.includes(part.name)) known.names.push(part.name);
      if (known && certain) known.certain = true;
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
      const { names = [], stretches = [], certain = false } = this.#parts.get(part.text) ?? {};
      const wide = widen(piece, text, AS_GOOD_AS_WHOLE);
      if (this.#proves(wide, stretches) && !opensAnotherToken(wide, bytes, end))
        found.set(part, { names, certain });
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
      Math.round(Math.min(to, (offset + length) * scale) - Math.max(from, offset * scale)) >= needed;
    return stretches.some(covers) && !this.#isShared(piece);
  }

  /** Whether another value in the catalog has the same stretch. */
  #isShared({ form, offset, start, end }: Piece): boolean {
    const stretch = form.bytes.subarray(offset, offset + end - start);
    const key = stretch.toString("latin1");
    const shared =
      this.#shared.get(key) ??
      this.finder.forms.some(({ part, bytes }) => part.name !== form.part.name && bytes.includes(stretch));
    this.#shared.set(key, shared);
    return shared;
  }
}

/** Tokens of one vendor or account can share an opening that looks random, and then go their own ways. */
function opensAnotherToken({ form, offset, start, end }: Piece, bytes: Buffer, after: number): boolean {
  if (offset > 0 || end - start + FRAGMENT > form.bytes.length) return false;
  const [rest = ""] = /^[\w+/-]{12,}/.exec(bytes.toString("latin1", after, after + 64)) ?? [];
  // A leak that was redacted by hand goes on with xxxx.
  return new Set(rest).size > 4;
}

function isSurelySecret({ reason, text, format }: Part): boolean {
  if (reason !== "unexplained") return reason !== "incidental";
  // A password with marks between its letters has no long word to look random.
  const isMarked =
    text.length >= SHORT && /^\S*$/.test(text) && /[!#$%&*^~]/.test(text) && !isPlainText(text);
  // Longer than a time in milliseconds or an account's id.
  return format === "binary" || isMarked || looksRandom(text) || /^\d{14,}$/.test(text);
}

/** Or it may be a comment or an id, so it is reported as a doubt. */
function mayBePassphraseOrPin({ reason, text }: Part): boolean {
  return (
    reason === "unexplained" &&
    /^(?:[a-z]{3,12}(?:[ -][a-z]{3,12}){3,23}|\d{8,})$/.test(text) &&
    !/\b(?:the|and|for)\b/.test(text)
  );
}

function mayOccurByChance(text: string): boolean {
  return (
    Buffer.byteLength(text) < SHORT || (text.length < FRAGMENT && /^(?:[A-Z]?[a-z]+|[A-Z]+|\d+)$/.test(text))
  );
}

function particularStretches({ text, format }: Part): Stretch[] {
  if (format === "binary") return [];
  if (format === "jwt") return [{ from: text.lastIndexOf(".") + 1, to: text.length, needed: FRAGMENT }];
  if (format === "pem" || format === "certificate") return [privateHalf(text)];
  return [...text.matchAll(/[^\s<>]{12,}/g)].flatMap(({ 0: word, index }) => {
    const prefix = VENDOR_PREFIX.exec(word)?.[0].length ?? 0;
    return stretchesOfWord(word.slice(prefix)).map((stretch) => moved(stretch, index + prefix, 1));
  });
}

function stretchesOfWord(word: string): Stretch[] {
  const decoded = /^[\w+/-]{24,}=*$/.test(word) ? Buffer.from(word, "base64").toString("latin1") : "";
  if (/^[\t-~]+$/.test(decoded)) {
    return secretParts(decoded).flatMap((part) => {
      const at = decoded.indexOf(part.text);
      return at === -1 || !isSurelySecret(part)
        ? []
        : particularStretches(part).map((stretch) => moved(stretch, at, 4 / 3));
    });
  }
  const changes = word.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])|[^\w./-]/g)?.length ?? 0;
  const isRandom = changes >= word.length / 8 || /^(?:[a-z]{24,}|[A-Z]{24,}|\d{24,})$/.test(word);
  // A long token often opens with an encoded version or account number.
  return isRandom ? [{ from: word.length >= 64 ? 24 : 0, to: word.length, needed: FRAGMENT }] : [];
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
