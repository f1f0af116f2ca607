// The values that a hook can learn with no server and no token. Its reads are no deliveries, and leave no record.
import {
  type Catalog,
  fieldsOf,
  isShared,
  type ServedLane,
  servedLanes,
} from "../model/catalog/catalog.js";
import type { NamedSecret } from "../model/secret.js";
import type { Folders } from "../os/folders.js";
import { isPublicField } from "../rules/access.js";
import { readerFor, type StoredVersion } from "../stores/read-ahead.js";
import { withVerifiedPublicFields } from "./access/public-fields.js";

export interface LocalValue extends NamedSecret {
  /** An agent may have warden print it. */
  isLowRisk: boolean;
}

/** Every version of each lane on the local store, which also holds the personal lanes of a server's catalog. */
export async function* localValues(catalog: Catalog, folders: Folders): AsyncGenerator<LocalValue> {
  const wanted = servedLanes(catalog)
    .filter((lane) => !isShared(catalog, lane))
    .map((lane) => ({ lane, catalog, versions: new Set<number>() }));
  const read = readerFor(wanted, folders, () => Promise.reject(new Error("no server is asked")));
  for (const each of wanted)
    for await (const version of read(each)) yield* await valuesIn(each.lane, version);
}

async function valuesIn(lane: ServedLane, version: StoredVersion): Promise<LocalValue[]> {
  const verified = await withVerifiedPublicFields(lane, version.fields);
  const variables = Object.entries({ ...lane.files, ...lane.env });
  const names = new Map(variables.map(([variable, field]) => [field, variable]));
  const served = new Set(fieldsOf(lane));
  const isLowRisk = lane.risk === "low" && !version.storedAsHighRisk;
  return [...version.fields]
    .filter(([field]) => served.has(field) && !isPublicField(verified, version, field))
    .map(([field, secret]) => ({ name: names.get(field) ?? lane.id, secret, isLowRisk }));
}
