// The broker's one way to the stores: a source for each lane, a ledger, and a server's boundary.
import {
  type Catalog,
  hasServer,
  lanesOn,
  partIn,
  servedLanes,
  storeOf,
} from "../model/catalog/catalog.js";
import type { CurrentSecret, History, Protection } from "../model/remembered.js";
import {
  type ListOptions,
  NOTHING_STORED,
  notWritable,
  noVersions,
  type Reading,
  type Source,
  type Versions,
  type Writes,
} from "../model/source.js";
import { type SecretRef, type StoreUser } from "../model/store.js";
import type { Env, Folders } from "../os/folders.js";
import { type KeyValueStore, LOCAL_TOKEN_PREFIX, sourceIn } from "./key-value.js";
import type { Ledger } from "./ledger/ledger.js";
import type { Proposals } from "./ledger/proposals.js";
import { protectionFor } from "./ledger/protection.js";
import type { LostValues } from "./lost-values.js";
import type { Boundary } from "./openbao/boundary.js";
import type { ServerClient } from "./openbao/connection/client.js";

export interface StoreAccess {
  env: Env;
  folders: Folders;
  user: StoreUser;
  /** A session lends its own, with the person's token. */
  client?: () => Promise<ServerClient>;
}

type StoreName = Catalog["store"];

/** What a store does besides holding lanes. */
export type Store = Pick<KeyValueStore, "list" | "wrap" | "unwrap" | "identity">;

/** Opening any of these makes no request, and loads only what that store needs. */
export class Stores {
  readonly #stores: Partial<Record<StoreName, Promise<KeyValueStore>>> = {};
  readonly #ledgers: Partial<Record<StoreName, Promise<Ledger>>> = {};

  constructor(
    private readonly access: StoreAccess,
    private readonly catalog: () => Promise<Catalog>,
  ) {}

  /** The lane's store, or without a lane the catalog's. */
  storeOf(ref?: SecretRef): Promise<Store> {
    return this.#storeOf(ref);
  }

  async sourceOf(ref: SecretRef): Promise<Source> {
    return sourceIn(await this.#storeOf(ref), ref);
  }

  async writesOf(ref: SecretRef): Promise<Writes> {
    const { writes } = await this.sourceOf(ref);
    if (!writes) throw notWritable(ref);
    return writes;
  }

  async versionsOf(ref: SecretRef): Promise<Versions> {
    const { versions } = await this.sourceOf(ref);
    if (!versions) throw noVersions(ref);
    return versions;
  }

  /** The ledger that has the lane's records, or without a lane the one that the team shares. */
  async ledgerOf(ref?: SecretRef): Promise<Ledger> {
    return this.#ledger(await this.#nameOf(ref));
  }

  /** The catalog's ledger and then, if personal lanes are kept apart, theirs. Each comes with its lanes. */
  async ledgers(): Promise<{ ledger: Ledger; part: Catalog }[]> {
    const catalog = await this.catalog();
    const names = new Set([
      catalog.store,
      ...servedLanes(catalog).map((lane) => storeOf(catalog, lane)),
    ]);
    return Promise.all(
      [...names].map(async (name) => ({
        ledger: await this.#ledger(name),
        part: partIn(catalog, name),
      })),
    );
  }

  /** A local store of its own in `folders`, for proposals that the lane's store could not take. */
  async offlineProposals(folders: Folders): Promise<Proposals> {
    const store = await openStore({ ...this.access, folders }, { store: "local", lanes: [] });
    return (await this.#openLedger(store)).proposals;
  }

  /** What the ledger demands of a delivery. It is apart from `Ledger`, which is slow to load. */
  async protectionOf(ref: SecretRef, reading: Promise<Reading>): Promise<Protection> {
    const lanes = lanesOn(await this.catalog(), ref);
    return protectionFor(await this.#storeOf(ref), ref, lanes, reading);
  }

  /** The secret as a write would find it. Reading a leased one would issue a credential, so it is empty. */
  async current(ref: SecretRef): Promise<CurrentSecret> {
    const [ledger, { writes }] = await Promise.all([this.ledgerOf(ref), this.sourceOf(ref)]);
    return ledger.current(ref, writes?.readBase() ?? Promise.resolve(NOTHING_STORED));
  }

  /** Reads no value. Undefined when the secret was never written. */
  async history(ref: SecretRef, options: ListOptions): Promise<History | undefined> {
    return (await this.ledgerOf(ref)).history(ref, await this.versionsOf(ref), options);
  }

  /** Undefined for the local store, which has no tokens or policies. */
  async boundary(): Promise<Boundary | undefined> {
    const catalog = await this.catalog();
    if (!hasServer(catalog)) return undefined;
    const { boundaryOf } = await import("./openbao/boundary.js");
    return boundaryOf(await this.#storeOf(), partIn(catalog, catalog.store));
  }

  async lostValues(): Promise<LostValues> {
    const { LostValues } = await import("./lost-values.js");
    return new LostValues(await this.#storeOf(), this.access.folders);
  }

  /** The store that made a wrapping token. It takes no catalog. */
  makerOf(token: string): Promise<Store> {
    const store = token.startsWith(LOCAL_TOKEN_PREFIX) ? "local" : "openbao";
    return openStore(this.access, { store, lanes: [] });
  }

  async #nameOf(ref: SecretRef | undefined): Promise<StoreName> {
    const catalog = await this.catalog();
    return ref ? storeOf(catalog, ref) : catalog.store;
  }

  async #storeOf(ref?: SecretRef): Promise<KeyValueStore> {
    return this.#store(await this.#nameOf(ref));
  }

  async #store(name: StoreName): Promise<KeyValueStore> {
    const catalog = await this.catalog();
    return (this.#stores[name] ??= openStore(this.access, partIn(catalog, name)));
  }

  #ledger(name: StoreName): Promise<Ledger> {
    return (this.#ledgers[name] ??= this.#store(name).then((store) => this.#openLedger(store)));
  }

  async #openLedger(store: KeyValueStore): Promise<Ledger> {
    const { Ledger } = await import("./ledger/ledger.js");
    return new Ledger(store, (await this.catalog()).name);
  }
}

async function openStore(
  { env, folders, user, client }: StoreAccess,
  catalog: Pick<Catalog, "store" | "name" | "project" | "lanes">,
): Promise<KeyValueStore> {
  if (!hasServer(catalog)) {
    const { LocalStore } = await import("./local/store.js");
    return new LocalStore(folders, catalog.project);
  }
  const [{ OpenBaoStore }, { ServerClient }] = await Promise.all([
    import("./openbao/store.js"),
    import("./openbao/connection/client.js"),
  ]);
  return new OpenBaoStore((await client?.()) ?? new ServerClient(env, user), catalog);
}

const ADDRESS_VARIABLES = ["BAO_ADDR", "BAO_AGENT_ADDR", "VAULT_ADDR", "VAULT_AGENT_ADDR"];

/** The store for a new catalog. `address` is the variable that names a server, if one does. */
export function usualStore(env: Env): { store: StoreName; address?: string } {
  const address = ADDRESS_VARIABLES.find((variable) => env[variable]);
  return { store: address ? "openbao" : "local", address };
}
