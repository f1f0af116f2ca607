// The last step of every write. No guard applies here.
import { authorChanges, type Authorship } from "../../model/history/authors.js";
import { declaredBindings, describeRecord } from "../../model/hosts/bindings.js";
import { lanesOn, type ServedLane } from "../../model/catalog/catalog.js";
import { type CurrentSecret, fieldsAfter, type SecretChange } from "../../model/change.js";
import { explain, hasCode } from "../../model/errors.js";
import { exposuresOf, taintOf, verdictChanges } from "../../model/history/exposure.js";
import { strictest } from "../../model/limits.js";
import { applyChanges, differences, marksOf } from "../../model/marks.js";
import type { Fields } from "../../model/secret.js";
import {
  type AnnotationChanges,
  type Annotations,
  MissingSecret,
  type Store,
} from "../../model/store.js";
import { newlyBound, othersAmong } from "../../rules/hosts.js";
import type { Writer } from "../../rules/locks.js";
import { marksToRecord } from "../../rules/writes.js";
import { limitsInForce, readApplied } from "../../stores/proposals/applied.js";
import { keepVerdict, KeptMarks } from "../../stores/proposals/marks.js";
import { withoutRecords } from "../../stores/proposals/records.js";
import { concealFields, narrowedTo } from "../access/public-fields.js";
import type { Call } from "../call.js";
import { rememberHosts } from "./remember-hosts.js";
import { rotationVerdict } from "./still-exposed.js";

/** The secret as the leader has it, with the limits and taint that the store remembers for it. */
export async function readCurrent(store: Store, lane: ServedLane): Promise<CurrentSecret> {
  const [secret, applied, marks] = await Promise.all([
    readStored(store, lane),
    readApplied(store, lane, FRESH),
    KeptMarks.list(store, FRESH),
  ]);
  const annotations = await marks.restore(lane, { ...secret, currentVersion: secret.version });
  return {
    ...secret,
    annotations,
    applied: limitsInForce(applied, annotations),
    isUnapplied: applied?.size === 0,
  };
}

const FRESH = { fresh: true };

async function readStored(store: Store, lane: ServedLane): Promise<CurrentSecret> {
  try {
    const { fields, version = 1, annotations } = await store.read(lane, FRESH);
    return { fields, version, annotations };
  } catch (error) {
    if (error instanceof MissingSecret)
      return { fields: new Map(), version: error.version, annotations: error.annotations };
    // A token that may create and not read can still learn that there is nothing to keep.
    if (
      hasCode(error, "denied") &&
      (await store.metadata(lane, FRESH).catch(() => error)) === undefined
    )
      return { fields: new Map(), version: 0, annotations: {} };
    throw error;
  }
}

export async function writerOf(
  call: Call,
  lane: ServedLane,
  { applied }: CurrentSecret,
): Promise<Writer> {
  return { ...(await call.asWriter(lane)), applied };
}

/** Returns the version that it wrote (0 on KV v1) or deleted. */
export async function commitChange(
  call: Call,
  lane: ServedLane,
  current: CurrentSecret,
  change: SecretChange,
  author: Authorship,
  mayLowerRisk = false,
): Promise<number> {
  const store = await call.sourceOf(lane);
  if (change.action === "rollback") {
    const fields = await readEvenIfDeleted(store, lane, change.to);
    return commitWrite(call, lane, {
      current,
      fields,
      author,
      restores: change.to,
      mayLowerRisk,
    });
  }
  const fields = change.action === "put" && fieldsAfter(current.fields, change);
  // Removing the last field is a delete, since a secret with no field counts as deleted everywhere.
  if (fields && (fields.size > 0 || lane.engine !== "kv2"))
    return commitWrite(call, lane, {
      current,
      fields,
      author,
      mayLowerRisk,
    });
  await store.softDelete(lane, current.version);
  await store
    .annotate(
      lane,
      authorChanges(store.kind, current.annotations, ["delete", current.version], author),
    )
    .catch((error: unknown) =>
      call.note(`warning: deleted, but its author was not recorded: ${explain(error).message}`),
    );
  return current.version;
}

async function readEvenIfDeleted(store: Store, lane: ServedLane, version: number): Promise<Fields> {
  try {
    return (await store.read(lane, { version, ...FRESH })).fields;
  } catch (error) {
    if (!(error instanceof MissingSecret) || error.version === 0) throw error;
    return store.readDeleted(lane, version);
  }
}

interface Commit {
  current: CurrentSecret;
  /** The whole of the new version. */
  fields: Fields;
  author: Authorship;
  /** The earlier version that `fields` come from. */
  restores?: number;
  mayLowerRisk: boolean;
}

/** Writes a new version by check-and-set, and records its author, its risk and what it means for taint. */
async function commitWrite(call: Call, lane: ServedLane, commit: Commit): Promise<number> {
  const { current, fields, author, restores } = commit;
  const store = await call.sourceOf(lane);
  const isOwnValue = author.proposal === undefined && restores === undefined;
  const narrowed = await narrowedTo(lane, fields);
  const others = othersAmong(lanesOn(await call.catalog(), lane), lane);
  const hosts = newlyBound(declaredBindings([narrowed, ...others]), current.applied?.hosts);
  const marks = marksToRecord(
    { ...(await call.asWriter(narrowed)), applied: strictest(current.applied, { hosts }) },
    current,
    isOwnValue,
    commit.mayLowerRisk,
  );
  const verdict = await taintChanges(call, lane, commit);
  const annotations = {
    ...marks,
    // A verdict is on the mark as it was restored, so that goes back too.
    ...(Object.keys(verdict).length > 0 && {
      ...differences({}, taintOf(current.annotations)),
      ...verdict,
    }),
    ...authorChanges(store.kind, current.annotations, ["write", current.version + 1], author),
  };
  const onUnrecorded = (error: unknown): void =>
    call.note(
      `warning: written, but its author, risk and taint were not recorded: ${explain(error).message}`,
    );
  const version = await store.write(lane, fields, {
    cas: current.version,
    annotations,
    onUnrecorded,
  });
  if (lane.engine === "kv2") {
    const after = applyChanges(current.annotations, annotations);
    await keepVerdict(store, lane, { annotations: after, currentVersion: version })
      .catch(withoutRecords)
      .catch(onUnrecorded);
    noteLoosening(call, lane, current.annotations, after);
  }
  const isRemembered =
    hosts && (await rememberHosts(call, lane, current, hosts).catch(onUnrecorded));
  if (hosts && (isRemembered === true || lane.engine === "kv2"))
    call.note(`${lane.id}: recorded as the catalog says:`, ...describeRecord(hosts));
  const closed = lane.public?.filter((field) => !narrowed.public?.includes(field)) ?? [];
  if (closed.length > 0) await concealFields(call, lane, closed);
  return version;
}

function noteLoosening(
  { note }: Call,
  lane: ServedLane,
  before: Annotations,
  after: Annotations,
): void {
  const was = marksOf(before);
  const now = marksOf(after);
  if (was.storedAsHighRisk && !now.storedAsHighRisk)
    note(
      `${lane.id} was stored as high risk and is now low, as the catalog says, so agents can print it`,
    );
  if (now.storedAsHighRisk && lane.risk === "low")
    note(
      `${lane.id} stays high risk, as the store remembers it; a person lowers that with \`warden policy apply\``,
    );
  const opened = [...now.recordedPublic].filter((field) => !was.recordedPublic.has(field));
  if (now.storedAsHighRisk && opened.length > 0 && !lane.dotenv)
    note(`${lane.id}: now public, as the catalog says, and no longer masked: ${opened.join(", ")}`);
}

async function taintChanges(
  call: Call,
  lane: ServedLane,
  { current, fields, restores }: Commit,
): Promise<AnnotationChanges> {
  if (restores === undefined) return rotationVerdict(call, lane, current, fields);
  const stillExposed = verdictChanges(current.annotations, current.version + 1, false);
  if (exposuresOf(current.annotations)?.some(({ version }) => version === restores))
    return stillExposed;
  // That the current version is rotated says nothing of an earlier one.
  const noVerdict = Object.fromEntries(Object.keys(stillExposed).map((key) => [key, null]));
  const annotations = applyChanges(current.annotations, noVerdict);
  return rotationVerdict(call, lane, { ...current, annotations }, fields);
}
