// What lets a later session find a killed one's values in its records. A trace holds no value.
import { createHmac } from "node:crypto";
import type { KnownSecret } from "../mask/request/known-values.js";
import { Secret } from "../model/secret.js";

export interface Trace {
  name: string;
  size: number;
  /** A 12-bit hash of the value's start. It is too short to guess by, and rules out most positions without a digest. */
  bucket: number;
  digest: string;
  /** It is the value as a JSON string spells it. */
  isEscaped?: true;
}

const BUCKET_BYTES = 4;
const BUCKET_BITS = 12;

export class Tracer {
  readonly #factor: number;

  constructor(private readonly key: Buffer) {
    this.#factor = Buffer.from(this.#digestOf(Buffer.alloc(0)), "base64").readInt32LE() | 1;
  }

  tracesOf(name: string, value: string): Trace[] {
    const spellings = [...new Set([value, JSON.stringify(value).slice(1, -1)])].map((text) =>
      Buffer.from(text),
    );
    return spellings.flatMap((bytes, at) => {
      if (bytes.length < BUCKET_BYTES) return [];
      const trace = {
        name,
        size: bytes.length,
        bucket: this.#bucketAt(bytes, 0),
        digest: this.#digestOf(bytes),
      };
      return at === 0 ? trace : { ...trace, isEscaped: true };
    });
  }

  /** Returns a search that gives each value once. */
  finderOf(traces: readonly Trace[]): (bytes: Buffer) => KnownSecret[] {
    const buckets = new Array<Set<Trace> | undefined>(2 ** BUCKET_BITS).fill(undefined);
    for (const trace of traces)
      buckets[trace.bucket] = (buckets[trace.bucket] ?? new Set()).add(trace);
    return (bytes) => {
      const found: KnownSecret[] = [];
      for (let at = 0; at + BUCKET_BYTES <= bytes.length; at++) {
        const bucket = buckets[this.#bucketAt(bytes, at)];
        if (!bucket) continue;
        for (const trace of bucket) {
          const candidate = bytes.subarray(at, at + trace.size);
          if (this.#digestOf(candidate) !== trace.digest) continue;
          bucket.delete(trace);
          const text = candidate.toString();
          const secret = new Secret(trace.isEscaped ? (JSON.parse(`"${text}"`) as string) : text);
          found.push({ name: trace.name, key: trace.name.replace(/.*:/, ""), secret });
        }
      }
      return found;
    };
  }

  #bucketAt(bytes: Buffer, at: number): number {
    return Math.imul(bytes.readInt32LE(at), this.#factor) >>> (32 - BUCKET_BITS);
  }

  #digestOf(bytes: Buffer): string {
    return createHmac("sha256", this.key).update("trace\0").update(bytes).digest("base64");
  }
}
