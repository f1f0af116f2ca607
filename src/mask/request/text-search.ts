// Says what to hide in a text: the values that are known, and those that the detector finds there.
import { couldBeChance, type HeldByProject } from "../../detect/chance.js";
import { findSecrets, type Found } from "../../detect/find.js";
import type { Secret } from "../../model/secret.js";
import type { Span } from "../search/edges.js";
import { type Hit, type KnownSecret, type KnownValue, KnownValues } from "./known-values.js";

/** Past this many bytes of them, tokens are still masked by their format, but no longer learned. */
const MOST_FOUND_BYTES = 64 * 1024;

/** These repeat a stretch of their private key, and are meant to be shown. */
const PUBLIC_KEY =
  /(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp\d{3}) AAAA[\w+/]{1,4096}|-----BEGIN (?:PUBLIC KEY|CERTIFICATE)-----[\w+/=\s\\]{1,16384}-----END/g;

/** A text whose tokens have been learned. */
export interface Surveyed {
  bytes: Buffer;
  /** One character for each byte. */
  text: string;
  tokens: Found[];
}

export class TextSearch {
  /** What a person stored, which stays a secret whatever else is said of it. */
  readonly #stored = new Set<string>();
  /** The values that the session was told of. */
  readonly #given: KnownValues;
  /** The tokens that the detector found in earlier text. */
  readonly #found = new KnownValues();
  #foundBytes = 0;
  /** The values that warden granted for printing, with one character for each byte. */
  readonly #passed = new Set<string>();
  #isAllowed: (value: string) => boolean = () => false;
  /** Values that are kept from `#given` only while a person allows them. */
  #allowed: KnownValue[] = [];
  /** The placeholders of bound values, which look like tokens and are not masked. */
  readonly placeholders = new Set<string>();

  constructor(project?: HeldByProject) {
    this.#given = new KnownValues(project);
  }

  learn({ name, key, secret }: KnownSecret): void {
    this.#add({ name, key, text: secret.reveal().trim() });
  }

  #add(value: KnownValue): void {
    const { text } = value;
    if (value.key === undefined) this.#stored.add(text);
    if (value.key !== undefined && this.#isAllowed(text)) this.#allowed.push(value);
    else if (!this.#passed.has(asBytes(text))) this.#given.add(value);
  }

  allow(isAllowed: (value: string) => boolean): void {
    this.#isAllowed = isAllowed;
    this.#found.remove(isAllowed);
    const removed = this.#given.remove((text) => !this.#stored.has(text) && isAllowed(text));
    for (const value of [...this.#allowed.splice(0), ...removed]) this.#add(value);
  }

  pass(secret: Secret): void {
    const text = secret.reveal().trim();
    if (text === "") return;
    this.#passed.add(asBytes(text));
    for (const values of [this.#given, this.#found]) values.remove((each) => each === text);
  }

  /** A step of its own, so that a token is known in all of a request, wherever it first shows. */
  survey(bytes: Buffer): Surveyed {
    const text = bytes.toString("latin1");
    const tokens = findSecrets(text).filter(
      ({ value }) =>
        !this.placeholders.has(value) && !this.#isPassed(value) && !this.#isAllowed(asText(value)),
    );
    for (const { name, value } of tokens) {
      if (this.#foundBytes + value.length > MOST_FOUND_BYTES) continue;
      // A copy, since a slice would keep all of the text in memory.
      const copy = asText(value);
      if (this.#given.has(copy) || this.#found.has(copy) || couldBeChance(copy, name) !== false)
        continue;
      this.#found.add({ name, text: copy });
      this.#foundBytes += value.length;
    }
    return { bytes, text, tokens };
  }

  /** In order, apart from each other, and cutting no character. */
  find({ bytes, text, tokens }: Surveyed): Hit[] {
    const given = this.#given.find(bytes);
    const hits: Hit[] = [...given, ...this.#found.find(bytes), ...tokens];
    if (hits.length === 0) return hits;
    const mayShow = this.#mayShowIn(text);
    return merged(
      hits.filter((hit) => !mayShow(hit)),
      new Set(given),
      bytes,
    );
  }

  #isPassed(token: string): boolean {
    const lines = token.split("\n");
    return [...this.#passed].some((value) => lines.every((line) => value.includes(line)));
  }

  /**
   * Tests whether a span lies inside a passed value or a public key. These can share a stretch with a
   * secret, as two tokens of one server do.
   */
  #mayShowIn(text: string): (span: Span) => boolean {
    const publicKeys = new Set(text.match(PUBLIC_KEY));
    const present = [...this.#passed]
      .filter((value) => text.includes(value))
      .concat([...publicKeys].slice(0, 100));
    return ({ start, end }) =>
      present.some(
        (value) =>
          end - start <= value.length &&
          text.slice(Math.max(0, end - value.length), start + value.length).includes(value),
      );
  }
}

/** Joins hits that overlap, and grows them to whole UTF-8 characters. */
function merged(hits: Hit[], given: ReadonlySet<Hit>, bytes: Buffer): Hit[] {
  const isInCharacter = (at: number): boolean => (bytes[at] ?? 0) >> 6 === 2;
  const joined: Hit[] = [];
  let hasGivenName = false;
  for (const hit of hits.sort((a, b) => a.start - b.start || b.end - a.end)) {
    let { start, end } = hit;
    while (isInCharacter(start)) start--;
    while (isInCharacter(end)) end++;
    const last = joined.at(-1);
    if (!last || start >= last.end) {
      joined.push({ start, end, name: hit.name, quote: hit.quote });
      hasGivenName = given.has(hit);
      continue;
    }
    last.end = Math.max(last.end, end);
    // A variable's name tells the reader more than a token's format.
    if (given.has(hit) && !hasGivenName) {
      last.name = hit.name;
      hasGivenName = true;
    }
  }
  return joined;
}

/** One character for each byte, as texts are searched. */
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
const asText = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
