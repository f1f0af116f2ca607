// Remembers this process's writes, so that it can tell when a lagging standby sends an older copy.
import { setTimeout as sleep } from "node:timers/promises";
import { differences } from "../../annotations.js";
import {
  type AnnotationChanges,
  type Annotations,
  dataPath,
  type SecretRef,
} from "../../../model/store.js";
import { LONG_LAG } from "./retry.js";

/** After this long, a reply that differs means a later change by someone else, not lag. */
const REMEMBERED_MS = 10_000;

interface Written {
  version: number;
  annotations: AnnotationChanges;
  until: number;
}

interface Seen {
  /** Undefined for a secret that exists and has no versions. */
  version: number | undefined;
  annotations: Annotations;
}

export class OwnWrites {
  readonly #written = new Map<string, Written>();

  /** Give only `annotations` that nobody else changes. */
  note(ref: SecretRef, { version = 0, annotations = {} }: Partial<Written>): void {
    const newest = Math.max(version, this.#recent(ref)?.version ?? 0);
    this.#written.set(dataPath(ref), {
      version: newest,
      annotations,
      until: Date.now() + REMEMBERED_MS,
    });
  }

  forget(ref: SecretRef): void {
    this.#written.delete(dataPath(ref));
  }

  has(ref: SecretRef): boolean {
    return this.#recent(ref) !== undefined;
  }

  /** Reads again until the reply shows those writes. */
  async caughtUp<Reply>(
    ref: SecretRef,
    read: () => Promise<Reply>,
    seenIn: (reply: Reply) => Seen,
  ): Promise<Reply> {
    for (const wait of LONG_LAG) {
      const written = this.#recent(ref);
      if (!written) break;
      const reply = await read();
      const { version = 1, annotations } = seenIn(reply);
      const isAnnotated = Object.keys(differences(annotations, written.annotations)).length === 0;
      if (version >= written.version && isAnnotated) return reply;
      await sleep(wait);
    }
    return read();
  }

  #recent(ref: SecretRef): Written | undefined {
    const written = this.#written.get(dataPath(ref));
    return written && written.until > Date.now() ? written : undefined;
  }
}
