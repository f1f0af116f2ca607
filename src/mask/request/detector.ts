// Says what to hide in a text: the values that are known, and the tokens that their format gives away.
import { Secret } from "../../model/secret.js";
import type { Span } from "../edges.js";
import { isPlainText } from "../words.js";
import { type FoundToken, foundTokens } from "./found-tokens.js";
import { type Hit, KnownValues, type LabelledSecret } from "./known-values.js";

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
  tokens: FoundToken[];
}

export class Detector {
  readonly #given = new KnownValues();
  readonly #found = new KnownValues();
  #foundBytes = 0;
  readonly #passed = new Set<string>();
  /** They have a token's format, and are none. */
  readonly placeholders = new Set<string>();

  learn(value: LabelledSecret): void {
    this.#given.add(value);
  }

  pass(secret: Secret): void {
    const text = secret.reveal().trim();
    if (text === "") return;
    this.#passed.add(Buffer.from(text).toString("latin1"));
    this.#given.remove(text);
    this.#found.remove(text);
  }

  /** A step of its own, so that a token is known in all of a request, wherever it first shows. */
  survey(bytes: Buffer): Surveyed {
    const text = bytes.toString("latin1");
    const tokens = foundTokens(text).filter(
      ({ value }) => !this.placeholders.has(value) && !this.#isPassed(value),
    );
    for (const { name, value } of tokens) {
      if (this.#foundBytes + value.length > MOST_FOUND_BYTES) continue;
      // A copy, since a slice would keep all of the text in memory.
      const copy = Buffer.from(value, "latin1").toString();
      if (this.#given.has(copy) || this.#found.has(copy) || isPlainText(copy)) continue;
      this.#found.add({ name, secret: new Secret(copy) });
      this.#foundBytes += value.length;
    }
    return { bytes, text, tokens };
  }

  /** In order, apart from each other, and cutting no character. */
  find({ bytes, text, tokens }: Surveyed): Hit[] {
    const given = this.#given.find(bytes, text);
    const hits = [...given, ...this.#found.find(bytes, text), ...tokens];
    if (hits.length === 0) return hits;
    const isPassed = this.#passedIn(text);
    const isInCharacter = (at: number): boolean => (bytes[at] ?? 0) >> 6 === 2;
    const named = new Set(given);
    const merged: (Hit & { isNamed: boolean })[] = [];
    for (const hit of hits
      .filter((each) => !isPassed(each))
      .sort((a, b) => a.start - b.start || b.end - a.end)) {
      let { start, end } = hit;
      while (isInCharacter(start)) start--;
      while (isInCharacter(end)) end++;
      const last = merged.at(-1);
      const isNamed = named.has(hit);
      if (!last || start >= last.end) merged.push({ start, end, name: hit.name, quote: hit.quote, isNamed });
      else {
        last.end = Math.max(last.end, end);
        // A variable says more than a format.
        if (isNamed && !last.isNamed) Object.assign(last, { name: hit.name, isNamed });
      }
    }
    return merged;
  }

  #isPassed(token: string): boolean {
    const lines = token.split("\n");
    return [...this.#passed].some((value) => lines.every((line) => value.includes(line)));
  }

  /** A passed value may share a stretch with a secret, as two tokens of one server do. */
  #passedIn(text: string): (span: Span) => boolean {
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
