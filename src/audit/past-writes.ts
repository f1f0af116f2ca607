// Finds the log's record of a version in the local store. A record has no path, so they are matched by time.
import { join } from "node:path";
import type { AuditRecord } from "../model/audit-event.js";
import { attempt } from "../os/attempt.js";
import type { Folders } from "../os/folders.js";
import { auditFolder } from "./log.js";
import { parseLine, readLines } from "./read.js";

/** A write is logged as soon as it has landed. */
const LONGEST_DELAY_MS = 2000;

export class PastWrites {
  readonly #byDay = new Map<string, AuditRecord[]>();

  constructor(private readonly folders: Folders) {}

  /** The catalog's file in the first write of such a version that was logged from `createdAt` on. */
  catalogOf(version: number, createdAt: string): string | undefined {
    const day = createdAt.slice(0, 10);
    const writes = this.#byDay.get(day) ?? attempt(() => this.#read(day)) ?? [];
    this.#byDay.set(day, writes);
    const next = writes.find((each) => each.version === version && each.time >= createdAt);
    const isInTime = next && Date.parse(next.time) - Date.parse(createdAt) < LONGEST_DELAY_MS;
    return isInTime ? next.catalog : undefined;
  }

  #read(day: string): AuditRecord[] {
    const writes: AuditRecord[] = [];
    for (const { text } of readLines(join(auditFolder(this.folders), `${day}.jsonl`), 0)) {
      const lines = text.split("\n").filter((line) => line.includes('"event":"write"'));
      writes.push(...lines.flatMap((line) => parseLine(line) ?? []));
    }
    return writes.filter(({ outcome }) => outcome === "ok");
  }
}
