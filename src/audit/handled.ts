// Follows the log for the lanes whose values were delivered or written on this machine.

import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditRecord } from "../model/audit-event.js";
import type { Folders } from "../os/folders.js";
import { daysSince, parseLine, readLines } from "./read.js";

/** A line without its time and caller. Most of a long log repeats these, and a repeat is not parsed. */
const HANDLING = /"event":"(?:delivery|unsafe-print|write|review)".*/g;
const DAY_MS = 24 * 60 * 60 * 1000;
const CHUNKS_IN_A_TURN = 16;

export class HandledLanes {
  /** By lane, the versions that the log names. */
  readonly versions = new Map<string, Set<number>>();
  readonly #offsets = new Map<string, number>();
  #since = 0;

  constructor(private readonly folders: Folders) {}

  /** Reads what was added since the last call, and tells `onNew` of each record that is unlike those before it. */
  async catchUp(onNew: (lane: string, record: AuditRecord) => void): Promise<void> {
    const started = Date.now();
    const seen = new Set<string>();
    let chunks = 0;
    for (const day of daysSince(this.folders, this.#since)) {
      for (const { text, next } of readLines(day, this.#offsets.get(day) ?? 0)) {
        for (const { 0: rest, index } of text.matchAll(HANDLING)) {
          if (seen.has(rest)) continue;
          // A copy, since a slice would keep its whole chunk in memory.
          seen.add(Buffer.from(rest).toString());
          const record = parseLine(
            text.slice(text.lastIndexOf("\n", index) + 1, index + rest.length),
          );
          if (record?.outcome !== "ok" || record.lane === undefined) continue;
          if (record.event === "review" && record.mode !== "approve") continue;
          const versions = this.versions.get(record.lane) ?? new Set();
          if (record.version) versions.add(record.version);
          this.versions.set(record.lane, versions);
          onNew(record.lane, record);
        }
        // A line that is still being written is read again next time.
        this.#offsets.set(day, next);
        chunks++;
        if (chunks % CHUNKS_IN_A_TURN === 0) await nextTurn();
      }
    }
    this.#since = started - DAY_MS;
  }
}
