import { join } from "node:path";
import type { AuditRecord } from "../model/audit-event.js";
import { appendJsonLine } from "../os/files.js";
import type { Folders } from "../os/folders.js";

/** The build defines it. */
declare const WARDEN_VERSION: string | undefined;
const VERSION = typeof WARDEN_VERSION === "string" ? WARDEN_VERSION : "source";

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
  // Not `host` and `version`, which are a bound value's host and a secret's version.
  const origin = { hostname: process.getBuiltinModule("node:os").hostname(), warden: VERSION };
  const record = { v: 1, time, ...origin, caller, agent, event, mode, outcome, ...details };
  appendJsonLine(join(auditFolder(folders), `${time.slice(0, 10)}.jsonl`), record, times);
}
