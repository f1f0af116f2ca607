// What a whole team's warden did: taint marks, overrides and review decisions.
import type { AuditRecord } from "../../model/audit-event.js";
import { usageError } from "../../model/errors.js";
import { mapConcurrently } from "../../os/concurrently.js";
import type { KeyValueStore } from "../key-value.js";
import {
  asRecord,
  parseRecord,
  randomHex,
  RecordFolder,
  recordName,
  withoutRecords,
} from "./records.js";

export type TrailRecord = Omit<AuditRecord, "catalog"> & { message?: string };

const MOST_RECORDS = 20_000;

/** It sorts by time. */
const newName = ({ time }: TrailRecord): string => `${Date.parse(time)}-${randomHex(4)}`;

export class Trail {
  constructor(
    private readonly store: KeyValueStore,
    private readonly catalogFolder: string,
  ) {}

  /** The local store keeps no trail: it has one user, whose audit log holds it all. */
  async add(record: TrailRecord): Promise<void> {
    if (!this.store.isShared) return;
    const day = this.#events(record.time.slice(0, 10));
    await day.add(newName(record), asRecord(record)).catch(withoutRecords);
  }

  /** Oldest first. `since` is in milliseconds. */
  async read(since: number): Promise<TrailRecord[]> {
    if (!this.store.isShared) return [];
    const firstDay = new Date(since).toISOString().slice(0, 10);
    const folders = await this.#events().names();
    const days = folders.filter((day) => /^[\d-]{10}\/$/.test(day) && day >= firstDay);
    const listings = await mapConcurrently(days, async (day) => {
      const names = await this.#events(day.slice(0, -1)).names();
      return names.filter((name) => parseInt(name) >= since).map((name) => day + name);
    });
    const names = listings.flat().sort();
    if (names.length > MOST_RECORDS)
      throw usageError(
        `the store's trail has over ${MOST_RECORDS} records in that time`,
        "give a shorter --since",
      );
    const records = await mapConcurrently(names, async (name) =>
      parseRecord("record", (await this.#events().read(name))?.fields),
    );
    return records.flatMap((record) => record ?? []);
  }

  /** Keeps it where whoever asked can find it by the id. Agents cannot add there. */
  addDecision(id: string, record: TrailRecord): Promise<void> {
    return this.#decisionsOn(id).add(newName(record), asRecord(record));
  }

  /** The newest, since a draft's id can be used again. Undefined where the caller may not look. */
  findDecision(id: string): Promise<TrailRecord | undefined> {
    const folder = this.#decisionsOn(id);
    const find = async (): Promise<TrailRecord | undefined> => {
      const newest = (await folder.names({ fresh: true })).sort().at(-1);
      if (newest === undefined) return undefined;
      return parseRecord("record", (await folder.read(newest, { fresh: true }))?.fields);
    };
    return find().catch(withoutRecords);
  }

  #events(...day: string[]): RecordFolder {
    return new RecordFolder(this.store, "_trail", this.catalogFolder, ...day);
  }

  #decisionsOn(id: string): RecordFolder {
    return new RecordFolder(this.store, "_decisions", this.catalogFolder, recordName(id));
  }
}
