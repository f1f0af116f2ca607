// Who wrote or deleted each version, and why. It is kept in annotations, so history reads no data.
import {
  type AuthorRecord,
  type Authorship,
  isInSpan,
  shortName,
  type VersionAction,
} from "../../model/history/authors.js";
import type { AnnotationChanges, Annotations } from "../../model/store.js";
import { oneLine } from "../../text/one-line.js";
import type { KeyValueStore } from "../key-value.js";

const KEY = /^warden_(?:write|delete)_(\d+)$/;
const keyOf = (action: VersionAction, version: number): string => `warden_${action}_${version}`;
const versionIn = (key: string): number => Number(KEY.exec(key)?.[1]);

/** Adds one record, as `1 NAME=VALUE&... MESSAGE`, and drops the oldest to make room. */
export function authorChanges(
  { isShared }: Pick<KeyValueStore, "isShared">,
  annotations: Annotations,
  [action, version]: [VersionAction, number],
  author: Authorship,
): AnnotationChanges {
  const { by, agent, session, person, user, entity, mode, proposal, approvedBy } = author;
  const at = new Date().toISOString();
  const previous = action === "write" ? version - 1 : version;
  const made = previous === 0 ? at : madeBySameAgent(annotations, previous, author);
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
  return {
    ...Object.fromEntries(keysToDrop(annotations, isShared).map((key) => [key, null])),
    [keyOf(action, version)]: oneLine(`1 ${head.join("&")} ${author.message ?? ""}`, 512),
  };
}

/** When this agent created the secret, if the last step on `version` was its own too. */
function madeBySameAgent(
  annotations: Annotations,
  version: number,
  { by, user, entity }: Authorship,
): string | undefined {
  const last = authorIn(annotations, "delete", version) ?? authorIn(annotations, "write", version);
  const span = { agent: by, owner: { user, entity }, since: 0 };
  return last && isInSpan(span, last) ? last.made : undefined;
}

const LOCAL_RECORDS = 200;
const SERVER_RECORDS = 30;
/** A server allows 64 keys. The rest stay free for taint marks and for racing writers. */
const SERVER_KEYS = 44;

function keysToDrop(annotations: Annotations, isOnServer: boolean): string[] {
  const keys = Object.keys(annotations);
  const newestFirst = keys
    .filter((key) => KEY.test(key))
    .sort((a, b) => versionIn(b) - versionIn(a));
  const otherKeys = keys.length - newestFirst.length;
  const room = isOnServer ? Math.min(SERVER_RECORDS, SERVER_KEYS - otherKeys) : LOCAL_RECORDS;
  return newestFirst.slice(Math.max(0, room - 1));
}

export function authorIn(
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
