// What a whole team's warden did: taint marks, overrides and review decisions. Records are added, and never changed.
import { randomBytes } from "node:crypto";
import type { AuditRecord } from "../../model/audit-event.js";
import { ignoring, usageError } from "../../model/errors.js";
import type { SecretRef, Store } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { decodeRecord, encodeRecord } from "./format.js";
import { recordName, recordRef } from "./records.js";

export type TrailRecord = Omit<AuditRecord, "catalog"> & { message?: string };

const MOST_RECORDS = 20_000;

/** It sorts by time. */
const newName = (time: string): string => `${Date.parse(time)}-${randomBytes(4).toString("hex")}`;

/** `folder` is the catalog's. The local store has one user, whose audit log holds it all. */
export async function addToTrail(store: Store, folder: string, record: TrailRecord): Promise<void> {
  if (store.kind === "local") return;
  const ref = recordRef(store, "_trail", folder, record.time.slice(0, 10), newName(record.time));
  await store.write(ref, encodeRecord(record), { cas: 0 });
}

/** Oldest first. `since` is in milliseconds. */
export async function readTrail(
  store: Store,
  folder: string,
  since: number,
): Promise<TrailRecord[]> {
  if (store.kind === "local") return [];
  const refOf = (...names: string[]): SecretRef => recordRef(store, "_trail", folder, ...names);
  const firstDay = new Date(since).toISOString().slice(0, 10);
  const days = (await store.list(refOf())).filter(
    (day) => /^[\d-]{10}\/$/.test(day) && day >= firstDay,
  );
  const listings = await mapConcurrently(days, async (day) =>
    (await store.list(refOf(day.slice(0, -1))))
      .filter((name) => parseInt(name) >= since)
      .map((name) => day + name),
  );
  const names = listings.flat().sort();
  if (names.length > MOST_RECORDS)
    throw usageError(
      `the store's trail has over ${MOST_RECORDS} records in that time`,
      "give a shorter --since",
    );
  return (await mapConcurrently(names, (name) => readRecord(store, refOf(name)))).flatMap(
    (record) => record ?? [],
  );
}

/** Where whoever asked can find it by the id. Agents cannot add here. */
export async function keepDecision(
  store: Store,
  folder: string,
  id: string,
  record: TrailRecord,
): Promise<void> {
  const ref = recordRef(store, "_decisions", folder, recordName(id), newName(record.time));
  await store.write(ref, encodeRecord(record), { cas: 0 });
}

/** The newest, since a draft's id can be used again. */
export async function findDecision(
  store: Store,
  folder: string,
  id: string,
): Promise<TrailRecord | undefined> {
  const refOf = (...names: string[]): SecretRef =>
    recordRef(store, "_decisions", folder, recordName(id), ...names);
  const newest = (await store.list(refOf(), { fresh: true })).sort().at(-1);
  return newest === undefined ? undefined : readRecord(store, refOf(newest), true);
}

async function readRecord(
  store: Store,
  ref: SecretRef,
  fresh?: boolean,
): Promise<TrailRecord | undefined> {
  const stored = await store.read(ref, { direct: true, fresh }).catch(ignoring("missing"));
  return stored && decodeRecord(stored.fields);
}
