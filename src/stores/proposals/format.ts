// A waiting write as the store holds it: one secret, since an agent may create there and do nothing more.
import { createHmac, randomBytes } from "node:crypto";
import { fieldsTouchedBy, type SecretChange } from "../../model/change.js";
import { type Fields, Secret } from "../../model/secret.js";
import type { ProposalDetails, StoredRecord } from "./schema.js";

const DETAILS_FIELD = "proposal";
const RECORD_FIELD = "record";
const VALUE_PREFIX = "value:";

export interface Proposal extends ProposalDetails {
  id: string;
  change: SecretChange;
}

export function newProposalId(): string {
  return `w-${randomBytes(5).toString("hex")}`;
}

export function isProposalId(text: string): boolean {
  return /^w-[0-9a-f]{10}$/.test(text);
}

/** Shows a change that the version does not: after a delete, or on KV v1. Never printed. */
export function contentDigest(id: string, fields: Fields): string {
  const content = [...fields.keys()].sort().map((field) => [field, fields.get(field)?.reveal()]);
  return createHmac("sha256", id).update(JSON.stringify(content)).digest("hex");
}

/** For a put, which does not mind what has become of the secret's other fields. */
export function touchedDigest(
  id: string,
  fields: Fields,
  change: SecretChange,
): string | undefined {
  if (change.action !== "put") return undefined;
  const touched = new Set(fieldsTouchedBy(change));
  return contentDigest(id, new Map([...fields].filter(([field]) => touched.has(field))));
}

export function encodeProposal(details: ProposalDetails, change: SecretChange): Fields {
  const { action } = change;
  const to = action === "rollback" ? change.to : undefined;
  const removes = action === "put" ? change.removes : undefined;
  const text = JSON.stringify({ v: 1, ...details, action, to, removes });
  const values = action === "put" ? [...change.changes] : [];
  return new Map([
    [DETAILS_FIELD, new Secret(text)],
    ...values.map(([field, value]) => [VALUE_PREFIX + field, value] as const),
  ]);
}

/** Undefined for anything else that was left on the mount. */
export async function decodeProposal(id: string, fields: Fields): Promise<Proposal | undefined> {
  const { parseDetails } = await import("./schema.js");
  const stored = parseDetails(fields.get(DETAILS_FIELD)?.reveal() ?? "");
  if (!stored) return undefined;
  // The first release said so only in the reason.
  const { action, to, removes, ...details } = {
    issued: stored.reason.startsWith("a capture"),
    ...stored,
  };
  if (action === "delete") return { ...details, id, change: { action } };
  if (action === "rollback")
    return to === undefined ? undefined : { ...details, id, change: { action, to } };
  const values = [...fields].filter(([name]) => name.startsWith(VALUE_PREFIX));
  const changes = new Map(values.map(([name, value]) => [name.slice(VALUE_PREFIX.length), value]));
  return changes.size > 0 || removes?.length
    ? { ...details, id, change: { action, changes, removes } }
    : undefined;
}

/** One of warden's records, which holds no value. */
export function encodeRecord(content: object): Fields {
  return new Map([[RECORD_FIELD, new Secret(JSON.stringify({ v: 1, ...content }))]]);
}

/** Undefined for anything but a record of the trail. */
export async function decodeRecord(fields: Fields): Promise<StoredRecord | undefined> {
  return (await import("./schema.js")).parseRecord(fields.get(RECORD_FIELD)?.reveal() ?? "");
}
