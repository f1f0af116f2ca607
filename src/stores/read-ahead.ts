// What a session needs of the stores, to know the values that it must mask before they are used.
import { type Catalog, isShared, partIn } from "../model/catalog/catalog.js";
import type { Protection } from "../model/remembered.js";
import type { Fields, Secret } from "../model/secret.js";
import type { StoreUser } from "../model/store.js";
import type { Env, Folders } from "../os/folders.js";
import { protectionIn } from "./ledger/protection.js";
import { LocalStore } from "./local/store.js";
import type { ServerClient } from "./openbao/connection/client.js";
import type { HeldToken } from "./openbao/connection/held-token.js";
import type { VersionReader, WantedSecret } from "./openbao/kv/read-many.js";

export interface SecretToRead extends WantedSecret {
  catalog: Catalog;
}

export type StoredVersion = Protection & { fields: Fields };

/** Changes with each write to the local store. Undefined just after one. */
export function localStamp(folders: Folders): string | undefined {
  return new LocalStore(folders).stamp();
}

export async function holdLogin(
  env: Env,
  user: StoreUser,
  onNewToken: (token: Secret) => void,
): Promise<HeldToken> {
  const { HeldToken } = await import("./openbao/connection/held-token.js");
  return new HeldToken(env, user, onNewToken);
}

/** Gives a reader for each of `all`. It yields the readable versions, the newest first. */
export function readerFor(
  all: readonly SecretToRead[],
  folders: Folders,
  client: () => Promise<ServerClient>,
): (wanted: SecretToRead) => AsyncIterable<StoredVersion> {
  let onServer: Promise<VersionReader> | undefined;
  const openServer = async (catalog: Catalog): Promise<VersionReader> => {
    const { readerOnServer } = await import("./openbao/kv/read-many.js");
    const shared = all.filter((each) => isShared(each.catalog, each.lane));
    return readerOnServer(await client(), partIn(catalog, catalog.store), shared);
  };
  const readingsOf = async (wanted: SecretToRead): Promise<ReturnType<VersionReader>> => {
    const { catalog, lane } = wanted;
    if (!isShared(catalog, lane)) return new LocalStore(folders, catalog.project).readAll(lane);
    onServer ??= openServer(catalog);
    return (await onServer)(wanted);
  };
  return async function* (wanted) {
    for await (const reading of await readingsOf(wanted))
      yield { fields: reading.fields, ...protectionIn(reading) };
  };
}
