import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
} from "node:fs";
import { join } from "node:path";
import type { AuditRecord } from "../model/audit-event.js";
import { FileProblem } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { parseJson } from "../text/text.js";
import { auditFolder } from "./log.js";

const CHUNK_BYTES = 64 * 1024;
const LONGEST_LINE = 1024 * 1024;
const NEWLINE = 0x0a;
const REQUIRED = ["time", "caller", "event", "mode", "outcome"] as const;
/** The records from `since` (in milliseconds) on, oldest first, in constant memory. */
export function* readRecords(
  folders: Folders,
  since: number,
  { onDamage }: { onDamage?: () => void } = {},
): Generator<AuditRecord> {
  const from = new Date(since).toISOString();
  for (const day of daysSince(folders, since)) {
    for (const { text } of readLines(day, 0)) {
      for (const line of text.split("\n").filter(Boolean)) {
        const record = parseLine(line);
        if (!record) onDamage?.();
        else if (record.time >= from) yield record;
      }
    }
  }
}

/** The log's files, oldest first. */
export function daysSince(folders: Folders, since: number): string[] {
  const folder = auditFolder(folders);
  const first = new Date(since).toISOString().slice(0, 10);
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name >= first && /^\d{4}-\d\d-\d\d\.jsonl$/.test(name))
    .sort()
    .map((name) => join(folder, name));
}

/**
 * Gives many whole lines at a time, and at the end any unfinished one. `next` is the offset after the
 * whole lines. A file that is now shorter than `from` has been replaced, and is read from its start.
 */
export function* readLines(file: string, from: number): Generator<{ text: string; next: number }> {
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new FileProblem("NOT_A_FILE", file);
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    let offset = from > stats.size ? 0 : from;
    let rest = Buffer.alloc(0);
    for (;;) {
      const size = readSync(fd, chunk, 0, CHUNK_BYTES, offset);
      if (size === 0) break;
      offset += size;
      const bytes = Buffer.concat([rest.subarray(-LONGEST_LINE), chunk.subarray(0, size)]);
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      rest = bytes.subarray(end);
      yield { text: bytes.toString("utf8", 0, end), next: offset - rest.length };
    }
    if (rest.length > 0) yield { text: rest.toString(), next: offset - rest.length };
  } finally {
    closeSync(fd);
  }
}

export function parseLine(line: string): AuditRecord | undefined {
  // A full disk can leave part of a record, which the next one then follows on the same line.
  const start = Math.max(0, line.lastIndexOf('{"v":'));
  const record = parseJson(line.slice(start)) as AuditRecord | undefined;
  const isWhole = record?.v === 1 && REQUIRED.every((key) => typeof record[key] === "string");
  return isWhole ? record : undefined;
}
