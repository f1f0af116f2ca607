import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { AuditRecord } from "../model/audit-event.js";
import { makePrivateFolder } from "../os/files.js";
import type { Folders } from "../os/folders.js";

export function auditFolder(folders: Folders): string {
  return join(folders.state, "audit");
}

/** One append of one whole line, so concurrent writers never interleave. */
export function appendRecord(folders: Folders, entry: Omit<AuditRecord, "v" | "time">): void {
  const record = { v: 1, time: new Date().toISOString(), ...entry };
  const folder = auditFolder(folders);
  makePrivateFolder(folder);
  const file = join(folder, `${record.time.slice(0, 10)}.jsonl`);
  appendFileSync(file, `${JSON.stringify(record)}\n`, { mode: 0o600 });
}
