// Who wrote or deleted each version, and why. It is kept in annotations, so history reads no data.
import { annotationText } from "../marks.js";
import type { AnnotationChanges, Annotations, Metadata, Store, VersionInfo } from "../store.js";

/** Whose an agent is, since many people's agents have one name. An unattended agent has neither key. */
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

const KEY = /^warden_(?:write|delete)_(\d+)$/;
const keyOf = (action: VersionAction, version: number): string => `warden_${action}_${version}`;

/** A server allows 64 keys. Some stay free for taint marks and for racing writers. */
const SERVER_KEYS = 44;
const MOST_RECORDS = { openbao: 30, local: 200 };

/** Adds one record, as `1 NAME=VALUE&... MESSAGE`, and prunes the oldest. */
export function authorChanges(
  kind: Store["kind"],
  annotations: Annotations,
  [action, version]: [VersionAction, number],
  {
    by,
    agent,
    session,
    person,
    user,
    entity,
    mode,
    message = "",
    proposal,
    approvedBy,
  }: Authorship,
): AnnotationChanges {
  const at = new Date().toISOString();
  const previous = action === "write" ? version - 1 : version;
  const last =
    authorOf(annotations, "delete", previous) ?? authorOf(annotations, "write", previous);
  const isSameAgent = last && isInSpan({ agent: by, owner: { user, entity }, since: 0 }, last);
  const made = previous === 0 ? at : isSameAgent ? last.made : undefined;
  const facts = {
    mode,
    at,
    made: agent ? made : undefined,
    proposal,
    [agent ? "agent" : "person"]: shortName(by),
    session,
    for: person && shortName(person),
    user: user && shortName(user),
    entity,
    approved: approvedBy && shortName(approvedBy),
  };
  const head = Object.entries(facts).flatMap(([name, text]) =>
    text ? `${name}=${text.replace(/[%&+ ]/g, encodeURIComponent)}` : [],
  );
  const keys = Object.keys(annotations);
  const versionOf = (key: string): number => Number(KEY.exec(key)?.[1]);
  const records = keys.filter((key) => KEY.test(key)).sort((a, b) => versionOf(b) - versionOf(a));
  const free = kind === "local" ? Infinity : SERVER_KEYS - (keys.length - records.length);
  const pruned = records.slice(Math.max(0, Math.min(MOST_RECORDS[kind], free) - 1));
  return {
    ...Object.fromEntries(pruned.map((key) => [key, null])),
    [keyOf(action, version)]: annotationText(`1 ${head.join("&")} ${message}`, 512),
  };
}

/** A name as a record holds it. */
export function shortName(name: string): string {
  return annotationText(name, 100);
}

/** Undefined for a version from another tool, or one whose record is pruned. */
export function authorOf(
  annotations: Annotations,
  action: VersionAction,
  version: number,
): AuthorRecord | undefined {
  const [, head, message] =
    /^1 (\S+)(?: (.*))?$/.exec(annotations[keyOf(action, version)] ?? "") ?? [];
  const facts = new URLSearchParams(head);
  const by = facts.get("agent") ?? facts.get("person");
  if (by === null) return undefined;
  return {
    by,
    agent: facts.has("agent"),
    session: facts.get("session") ?? undefined,
    person: facts.get("for") ?? undefined,
    user: facts.get("user") ?? undefined,
    entity: facts.get("entity") ?? undefined,
    mode: facts.get("mode") ?? "",
    at: facts.get("at") ?? "",
    made: facts.get("made") ?? undefined,
    message,
    proposal: facts.get("proposal") ?? undefined,
    approvedBy: facts.get("approved") ?? undefined,
  };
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

/** Whether an agent's deed is one that the span asks for, its time aside. */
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

export interface HistoryStep extends VersionInfo {
  action: VersionAction;
  /** Undefined where warden did not do it. */
  author: AuthorRecord | undefined;
}

/** Each write and delete, oldest first. */
export function stepsOf({ versions, annotations }: Metadata): HistoryStep[] {
  return versions.flatMap((info) => {
    const deeds: VersionAction[] = info.state === "readable" ? ["write"] : ["write", "delete"];
    return deeds.map((action) => ({
      ...info,
      action,
      author: authorOf(annotations, action, info.version),
    }));
  });
}

const APPROVAL = "approved_";

/** Approvals are annotations, which the token of a proposing agent cannot write. */
export function approvalKey(identityId: string): string {
  return APPROVAL + identityId;
}

export const isApprovalKey = (key: string): boolean => key.startsWith(APPROVAL);

export function approversOf(annotations: Annotations): string[] {
  return Object.entries(annotations).flatMap(([key, name]) => (isApprovalKey(key) ? name : []));
}
