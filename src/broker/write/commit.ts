// The last step of every write. No guard applies here.
import { lanesOn, type ServedLane, variablesOf } from "../../model/catalog/catalog.js";
import { fieldsAfter, type SecretChange } from "../../model/change.js";
import type { Authorship } from "../../model/history/authors.js";
import type { Replacement } from "../../model/history/exposure.js";
import { declaredBindings, describeRecord } from "../../model/hosts/bindings.js";
import { strictest } from "../../model/limits.js";
import type { CurrentSecret, Protection, WriteRecord } from "../../model/remembered.js";
import type { Fields } from "../../model/secret.js";
import { hasVersions } from "../../model/source.js";
import { MissingSecret } from "../../model/store.js";
import { applyingHosts, newlyBound, othersAmong } from "../../rules/hosts.js";
import { limitsToRecord } from "../../rules/writes.js";
import { concealFields, withVerifiedPublicFields } from "../access/public-fields.js";
import { shellWord } from "../../text/text.js";
import type { Call } from "../call.js";
import { findReplacement } from "./replacement.js";

/** Returns the version that it wrote or deleted, or 0 where the source has no versions. */
export async function commitChange(
  call: Call,
  lane: ServedLane,
  current: CurrentSecret,
  change: SecretChange,
  author: Authorship,
  mayLowerRisk = false,
): Promise<number> {
  if (change.action === "rollback") {
    const fields = await readEvenIfDeleted(call, lane, change.to);
    return commitWrite(call, lane, { current, fields, author, restores: change.to, mayLowerRisk });
  }
  const fields = change.action === "put" && fieldsAfter(current.fields, change);
  // Removing the last field is a delete, since a secret with no field counts as deleted everywhere.
  if (fields && (fields.size > 0 || !hasVersions(lane)))
    return commitWrite(call, lane, { current, fields, author, mayLowerRisk });
  const versions = await call.stores.versionsOf(lane);
  const ledger = await call.stores.ledgerOf(lane);
  await versions.softDelete(current.version);
  await ledger
    .recordStep(lane, current, "delete", { author })
    .catch(call.warnThat("deleted, but its author was not recorded"));
  return current.version;
}

async function readEvenIfDeleted(
  { stores }: Call,
  lane: ServedLane,
  version: number,
): Promise<Fields> {
  const source = await stores.sourceOf(lane);
  try {
    return (await source.read({ version, fresh: true })).fields;
  } catch (error) {
    if (!(error instanceof MissingSecret) || error.version === 0) throw error;
    return (await stores.versionsOf(lane)).readDeleted(version);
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

/** Writes a new version by check-and-set, and records its author, its limits and its taint. */
async function commitWrite(call: Call, lane: ServedLane, commit: Commit): Promise<number> {
  const { current, fields, author, restores, mayLowerRisk } = commit;
  const isOwnValue = author.proposal === undefined && restores === undefined;
  const narrowed = await withVerifiedPublicFields(lane, fields);
  const others = othersAmong(lanesOn(await call.catalog(), lane), lane);
  const hosts = newlyBound(declaredBindings([narrowed, ...others]), current.applied.hosts);
  const writer = {
    ...(await call.asWriter(narrowed)),
    applied: strictest(current.applied, { hosts }),
  };
  const record: WriteRecord = {
    author,
    ...limitsToRecord(writer, current, isOwnValue, mayLowerRisk),
    replacement: await replacementBy(call, lane, commit),
  };
  const onUnrecorded = call.warnThat("written, but its author, risk and taint were not recorded");
  const ledger = await call.stores.ledgerOf(lane);
  const writes = await call.stores.writesOf(lane);
  const version = await ledger.write(lane, writes, { current, fields, record }, onUnrecorded);
  if (hasVersions(lane)) noteLoosening(call, lane, current, record);
  if (hosts) {
    const change = applyingHosts(writer, hosts);
    const isInRecord =
      change && (await ledger.changeLimits(lane, current, change).catch(onUnrecorded));
    if (isInRecord === true || hasVersions(lane))
      call.note(`${lane.id}: recorded as the catalog says:`, ...describeRecord(hosts));
  }
  if (restores !== undefined) noteLacking(call, lane, fields);
  const closed = lane.public?.filter((field) => !narrowed.public?.includes(field)) ?? [];
  if (closed.length > 0) await concealFields(call, lane, closed);
  return version;
}

/** An earlier version may be older than some of the lane's variables. */
function noteLacking({ note }: Call, lane: ServedLane, fields: Fields): void {
  const lacking = variablesOf(lane)
    .filter(([, field]) => !fields.has(field) && !lane.optional?.includes(field))
    .map(([name]) => name);
  if (lacking.length === 0) return;
  note(
    `warning: that version has no ${lacking.join(", ")}, so ${lane.id} cannot be delivered until each is set or taken out:`,
    ...lacking.map((name) => `warden unset ${name} --lane ${shellWord(lane.id)}`),
  );
}

function noteLoosening(
  { note }: Call,
  lane: ServedLane,
  was: Protection,
  record: WriteRecord,
): void {
  const isHighRisk = record.limits.risk === "high";
  if (was.storedAsHighRisk && !isHighRisk)
    note(
      `${lane.id} was stored as high risk and is now low, as the catalog says, so agents can print it`,
    );
  if (isHighRisk && lane.risk === "low")
    note(
      `${lane.id} stays high risk, as the store remembers it; a person lowers that with \`warden policy apply\``,
    );
  const opened = [...new Set(record.publicFields)].filter(
    (field) => !was.recordedPublic.has(field),
  );
  if (isHighRisk && opened.length > 0 && !lane.dotenv)
    note(
      `${lane.id}: now public, as the catalog says, and no longer masked: ${opened.sort().join(", ")}`,
    );
}

async function replacementBy(
  call: Call,
  lane: ServedLane,
  { current, fields, restores }: Commit,
): Promise<Replacement | undefined> {
  const { exposures, state, version: newest = 0 } = current.taint;
  if (restores !== undefined && exposures?.some(({ version }) => version === restores)) {
    const restored = { version: restores, fields, state: "tainted" } as const;
    const found = await findReplacement(call, lane, exposures, fields, restored);
    return { isGone: false, keptIn: found?.keptIn ?? [] };
  }
  // Knowing that the current version was rotated says nothing about an earlier one.
  const isUnknown = restores !== undefined && current.version > newest;
  const previous = { ...current, state: isUnknown ? "unconfirmed" : state } as const;
  return findReplacement(call, lane, exposures, fields, previous);
}
