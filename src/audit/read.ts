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
import { auditFolder } from "./log.js";

const CHUNK_BYTES = 64 * 1024;
const LONGEST_LINE = 1024 * 1024;
const NEWLINE = 0x0a;
const REQUIRED = ["time", "caller", "event", "mode", "outcome"];
/** Concurrent writers append a little out of order. */
const DISORDER_MS = 60_000;

interface Options {
  /** Skips, unread, the part of a long file that is older. For a short span on a path that must be quick. */
  seek?: boolean;
  onDamage?: () => void;
}

/** The records from `since` (in milliseconds) on, oldest first, in constant memory. */
export function* readRecords(
  folders: Folders,
  since: number,
  { seek, onDamage }: Options = {},
): Generator<AuditRecord> {
  const from = new Date(since).toISOString();
  for (const day of daysSince(folders, since)) {
    const fd = openDay(day);
    try {
      for (const line of linesFrom(fd, seek ? offsetBefore(fd, since - DISORDER_MS) : 0)) {
        const record = parseLine(line);
        if (!record) onDamage?.();
        else if (record.time >= from) yield record;
      }
    } finally {
      closeSync(fd);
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

export function openDay(file: string): number {
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  if (fstatSync(fd).isFile()) return fd;
  closeSync(fd);
  throw new FileProblem("NOT_A_FILE", file);
}

function offsetBefore(fd: number, time: number): number {
  const { size } = fstatSync(fd);
  for (let back = CHUNK_BYTES; back < size; back *= 2) {
    const [, firstWhole = ""] = linesFrom(fd, size - back);
    if (Date.parse(parseLine(firstWhole)?.time ?? "") < time) return size - back;
  }
  return 0;
}

function* linesFrom(fd: number, offset: number): Generator<string> {
  for (const { text } of textFrom(fd, offset)) yield* text.split("\n").filter(Boolean);
}

/** Whole lines, many at a time, and last any unfinished one. `next` is where the first unfinished line begins. */
export function* textFrom(fd: number, offset: number): Generator<{ text: string; next: number }> {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  let rest = Buffer.alloc(0);
  for (let size; (size = readSync(fd, chunk, 0, CHUNK_BYTES, offset)) > 0; offset += size) {
    const bytes = Buffer.concat([rest.subarray(-LONGEST_LINE), chunk.subarray(0, size)]);
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    rest = bytes.subarray(end);
    yield { text: bytes.toString("utf8", 0, end), next: offset + size - rest.length };
  }
  if (rest.length > 0) yield { text: rest.toString(), next: offset - rest.length };
}

export function parseLine(line: string): AuditRecord | undefined {
  try {
    // A full disk can leave part of a record, which the next one then follows on the same line.
    const record = JSON.parse(line.slice(Math.max(0, line.lastIndexOf('{"v":')))) as Record<
      string,
      unknown
    >;
    const isWhole = record.v === 1 && REQUIRED.every((key) => typeof record[key] === "string");
    return isWhole ? (record as unknown as AuditRecord) : undefined;
  } catch {
    return undefined;
  }
}
