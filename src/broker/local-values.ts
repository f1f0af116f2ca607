// The values that a hook can learn with no server and no token. Its reads are no deliveries, and leave no record.
import { type Catalog, isShared, servedLanes } from "../model/catalog/catalog.js";
import type { NamedSecret } from "../model/secret.js";
import type { Folders } from "../os/folders.js";
import { readerFor, type StoredVersion } from "../stores/read-ahead.js";
import { secretsIn } from "./access/secret-fields.js";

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
  for (const each of wanted) {
    const { lane } = each;
    const variables = Object.entries({ ...lane.files, ...lane.env });
    const names = new Map(variables.map(([variable, field]) => [field, variable]));
    let newest: StoredVersion | undefined;
    for await (const version of read(each)) {
      newest ??= version;
      const isLowRisk = lane.risk === "low" && !version.storedAsHighRisk;
      for (const [field, secret] of await secretsIn(lane, version, newest))
        yield { name: names.get(field) ?? lane.id, secret, isLowRisk };
    }
  }
}
