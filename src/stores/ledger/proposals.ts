// Writes that wait for review. Each is one secret, since an agent may create there and do no more.
import { fieldsTouchedBy, type SecretChange } from "../../model/change.js";
import { ignoring } from "../../model/errors.js";
import { shortName } from "../../model/history/authors.js";
import type { Fields } from "../../model/secret.js";
import type { WriteBase } from "../../model/source.js";
import type { Annotations, Identity } from "../../model/store.js";
import type { KeyValueStore } from "../key-value.js";
import { asRecord, loadCrypto, parseRecord, randomHex, RecordFolder } from "./records.js";
import type { StoredRecords } from "./schema.js";

const VALUE_PREFIX = "value:";
/** Approvals and rejections are annotations, which a proposing agent's token cannot write. */
const APPROVAL_PREFIX = "approved_";
const REJECTED = "rejected";

type Details = Omit<StoredRecords["proposal"], "action" | "removes" | "to">;

export interface Proposal extends Details {
  id: string;
  change: SecretChange;
}

export interface WaitingWrite {
  id: string;
  /** Undefined when it is not in warden's format. */
  proposal: Proposal | undefined;
  /** Each approver's name, by their identity. */
  approvals: ReadonlyMap<string, string>;
  /** It was rejected, and is kept because it holds the only copy of its value. */
  isRejected: boolean;
  /** Where it waits. A write to a personal lane waits on its owner's machine. */
  queue: Proposals;
}

export const isProposalId = (text: string): boolean => /^w-[0-9a-f]{10}$/.test(text);

export class Proposals {
  readonly #folder: RecordFolder;

  constructor(
    private readonly store: KeyValueStore,
    catalogFolder: string,
  ) {
    this.#folder = new RecordFolder(store, catalogFolder);
  }

  /** Returns its id. */
  async add(
    details: Omit<Details, "base" | "at">,
    change: SecretChange,
    { version, fields }: WriteBase,
  ): Promise<string> {
    const id = `w-${randomHex(5)}`;
    const base = {
      version,
      digest: digestOf(id, fields),
      touched: touchedDigest(id, fields, change),
    };
    const content = {
      ...details,
      base,
      at: new Date().toISOString(),
      action: change.action,
      to: change.action === "rollback" ? change.to : undefined,
      removes: change.action === "put" ? change.removes : undefined,
    };
    const stored = new Map(asRecord(content, "proposal"));
    if (change.action === "put")
      for (const [field, value] of change.changes) stored.set(VALUE_PREFIX + field, value);
    await this.#folder.add(id, stored);
    return id;
  }

  /** Fails as `add` would for want of permission, and adds nothing. */
  assertAllowed(): Promise<void> {
    return this.store.assertWritable(this.#folder.refOf("probe"), { cas: 0 });
  }

  async ids(): Promise<string[]> {
    return (await this.#folder.names({ fresh: true })).filter(isProposalId);
  }

  async find(id: string): Promise<WaitingWrite | undefined> {
    const stored = await this.#folder.read(id, { fresh: true });
    if (!stored) return undefined;
    return {
      id,
      proposal: await decode(id, stored.fields),
      approvals: approvalsIn(stored.annotations),
      isRejected: REJECTED in stored.annotations,
      queue: this,
    };
  }

  /** Returns the names of all who have approved, since another may have in the meantime. */
  async approve(id: string, { id: identity, names }: Identity): Promise<string[]> {
    const ref = this.#folder.refOf(id);
    const name = shortName(names[0] ?? "") || identity;
    await this.store.annotate(ref, { [APPROVAL_PREFIX + identity]: name });
    const latest = await this.store.metadata(ref, { fresh: true });
    return [...approvalsIn(latest?.annotations ?? {}).values()];
  }

  /** Keeps its values, and drops its approvals. */
  markRejected({ id, approvals }: WaitingWrite): Promise<void> {
    const dropped = [...approvals.keys()].map(
      (identity) => [APPROVAL_PREFIX + identity, null] as const,
    );
    const changes = { ...Object.fromEntries(dropped), [REJECTED]: new Date().toISOString() };
    return this.store.annotate(this.#folder.refOf(id), changes);
  }

  remove(id: string): Promise<void> {
    return this.#folder.remove(id);
  }

  async moveTo(other: Proposals, id: string): Promise<void> {
    const { fields } = await this.store.read(this.#folder.refOf(id));
    // A conflict means that an earlier attempt got this far.
    await other.#folder.add(id, fields).catch(ignoring("conflict"));
    await this.remove(id);
  }
}

/** Whether what the proposal would replace has changed since it was made. */
export function hasMoved({ id, base, change }: Proposal, current: WriteBase): boolean {
  // With the same content, a newer version means that someone changed it and changed it back.
  if (digestOf(id, current.fields) === base.digest) return current.version !== base.version;
  return base.touched === undefined || touchedDigest(id, current.fields, change) !== base.touched;
}

/** Shows a change that the version does not: after a delete, or on KV v1. It is never printed. */
function digestOf(id: string, fields: Fields): string {
  const content = [...fields.keys()].sort().map((field) => [field, fields.get(field)?.reveal()]);
  return loadCrypto().createHmac("sha256", id).update(JSON.stringify(content)).digest("hex");
}

/** A put conflicts only with changes to the fields that it touches. */
function touchedDigest(id: string, fields: Fields, change: SecretChange): string | undefined {
  if (change.action !== "put") return undefined;
  const touched = new Set(fieldsTouchedBy(change));
  return digestOf(id, new Map([...fields].filter(([field]) => touched.has(field))));
}

function withPrefix<Value>(prefix: string, entries: [string, Value][]): Map<string, Value> {
  const found = entries.filter(([name]) => name.startsWith(prefix));
  return new Map(found.map(([name, value]) => [name.slice(prefix.length), value]));
}

function approvalsIn(annotations: Annotations): Map<string, string> {
  return withPrefix(APPROVAL_PREFIX, Object.entries(annotations));
}

async function decode(id: string, fields: Fields): Promise<Proposal | undefined> {
  const stored = await parseRecord("proposal", fields);
  if (!stored) return undefined;
  const { action, to, removes, ...rest } = stored;
  // 0.1.0 stored no `issued`, and said so only in the reason.
  const details = { ...rest, id, issued: rest.issued ?? rest.reason.startsWith("a capture") };
  if (action === "delete") return { ...details, change: { action } };
  if (action === "rollback")
    return to === undefined ? undefined : { ...details, change: { action, to } };
  const changes = withPrefix(VALUE_PREFIX, [...fields]);
  if (changes.size === 0 && !removes?.length) return undefined;
  return { ...details, change: { action, changes, removes } };
}
