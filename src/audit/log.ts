import { join } from "node:path";
import type { AuditRecord } from "../model/audit-event.js";
import { appendJsonLine } from "../os/files.js";
import type { Folders } from "../os/folders.js";

export function auditFolder(folders: Folders): string {
  return join(folders.state, "audit");
}

export function appendRecord(
  folders: Folders,
  entry: Omit<AuditRecord, "v" | "time">,
  times = 1,
): void {
  const time = new Date().toISOString();
  const { caller, agent, event, mode, outcome, ...details } = entry;
  const record = { v: 1, time, caller, agent, event, mode, outcome, ...details };
  appendJsonLine(join(auditFolder(folders), `${time.slice(0, 10)}.jsonl`), record, times);
}
