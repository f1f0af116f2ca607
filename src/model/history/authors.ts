// Who wrote or deleted each version, and why.
import { oneLine } from "../../text/one-line.js";

/** Whose agent it is, since many people's agents share a name. An unattended one has no owner. */
export interface Owner {
  user?: string;
  /** On a server, where the agent works with its person's token. */
  entity?: string;
}

export interface Authorship extends Owner {
  by: string;
  agent: boolean;
  /** For an agent in a session: its id, and who started it. */
  session?: string;
  person?: string;
  /** put, import, rollback, delete or undo. */
  mode: string;
  message?: string;
  proposal?: string;
  approvedBy?: string;
}

/** Who asked for a write, and why: what a proposal keeps until it is approved. */
export function askerOf({
  by,
  agent,
  session,
  person,
  user,
  entity,
  mode,
  message,
}: Authorship): Authorship {
  return { by, agent, session, person, user, entity, mode, message };
}

export interface AuthorRecord extends Authorship {
  at: string;
  /** When this agent created the secret, if nobody else has changed it since. It outlasts version 1. */
  made?: string;
}

export type VersionAction = "write" | "delete";

/** A name as a record holds it. */
export function shortName(name: string): string {
  return oneLine(name, 100);
}

export function describeAuthor({
  by,
  agent,
  person,
  approvedBy,
}: Pick<Authorship, "by" | "agent" | "person" | "approvedBy">): string {
  const role = agent ? ` (agent${person === undefined ? "" : ` of ${person}`})` : "";
  return `${by}${role}${approvedBy === undefined ? "" : `, approved by ${approvedBy}`}`;
}

/** Whether the span's agent or session did this. The caller compares the time. */
export function isInSpan(
  span: AgentSpan,
  deed: Pick<Authorship, "by" | "session" | "person" | keyof Owner>,
): boolean {
  if (span.agent === undefined) return deed.session === span.session;
  if (shortName(deed.by) !== shortName(span.agent)) return false;
  const user = shortName(deed.user ?? deed.person ?? "");
  if (span.for !== undefined) return user === shortName(span.for);
  if (!span.owner || user === "") return true;
  return deed.entity === undefined
    ? [span.owner.user, span.owner.login].some((name) => shortName(name ?? "") === user)
    : deed.entity === span.owner.entity;
}

/** What one agent did, or what was done in one session. */
export interface AgentSpan {
  agent?: string;
  /** Leaves out other people's agents of that name. `login` is the owner's name on their machine. */
  owner?: Owner & { login?: string };
  /** Only the agent of the person with this name. */
  for?: string;
  session?: string;
  /** In milliseconds. */
  since: number;
}
