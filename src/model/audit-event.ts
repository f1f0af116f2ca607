export const EVENT_KINDS = [
  "delivery",
  "proxy",
  "refusal",
  "unsafe-print",
  "write",
  "override",
  "review",
  "taint",
  "catalog",
  "policy",
  "session",
] as const;

/** What happened. No field can hold a value or a command's arguments. */
export interface AuditEvent {
  event: (typeof EVENT_KINDS)[number];
  /** How: exec, out, wrap, fingerprint, stdout, put, delete, approve, hook and so on. */
  mode: string;
  /** "ok", or the code of the error that stopped it. */
  outcome: string;
  lane?: string;
  /** The name of the program that was started or stopped. */
  program?: string;
  version?: number;
  proposal?: string;
  /** The guard or hook rule that applied. */
  rule?: string;
  /** For the use of a bound value: where it went, by which method, and the HTTP status. Never a path or query. */
  host?: string;
  method?: string;
  status?: number;
}

/** One line of the log. */
export interface AuditRecord extends AuditEvent {
  v: 1;
  time: string;
  /** The machine's name, and warden's version. Absent up to 0.2.0, and in the store's trail. */
  hostname?: string;
  warden?: string;
  caller: string;
  agent: boolean;
  /** For an agent in a session: its id, and who started it. */
  session?: string;
  person?: string;
  /** The catalog's file, since lane ids repeat between projects. */
  catalog?: string;
}

export type Signature = Pick<AuditRecord, "caller" | "agent" | "session" | "person">;
