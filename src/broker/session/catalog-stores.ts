// The stores as one catalog reaches them. Some commands reach a store through no lane, so holding lanes back is not enough.
import { type Catalog, hasServer, isShared, servedLanes } from "../../model/catalog/catalog.js";
import type { Source, Writes } from "../../model/source.js";
import type { SecretRef } from "../../model/store.js";
import type { Folders } from "../../os/folders.js";
import { refusalBeyondOwn } from "../../rules/own-values.js";
import { type Store, type StoreAccess, Stores } from "../../stores/stores.js";
import type { OwnValues } from "./own-values.js";
import type { ServedCatalog } from "./served-catalog.js";

/** Records which catalog stores each local value. In a session, keeps one that no person has approved to its own. */
export class CatalogStores extends Stores {
  readonly #folders: Folders;
  readonly #catalog: () => Promise<Catalog>;
  readonly #served: (() => ServedCatalog) | undefined;
  #ownValues: Promise<OwnValues> | undefined;

  constructor(access: StoreAccess, catalog: () => Promise<Catalog>, served?: () => ServedCatalog) {
    super(access, catalog);
    this.#folders = access.folders;
    this.#catalog = catalog;
    this.#served = served;
  }

  override async writesOf(ref: SecretRef): Promise<Writes> {
    const writes = await super.writesOf(ref);
    if (isShared(await this.#catalog(), ref)) return writes;
    return (await this.#own()).origins.recording(ref, writes);
  }

  override async sourceOf(ref: SecretRef): Promise<Source> {
    await this.#require((own) => own.has(ref));
    return super.sourceOf(ref);
  }

  override async protectionOf(
    ...[ref, reading]: Parameters<Stores["protectionOf"]>
  ): ReturnType<Stores["protectionOf"]> {
    await this.#require((own) => own.has(ref));
    return super.protectionOf(ref, reading);
  }

  override async ledgerOf(ref?: SecretRef): ReturnType<Stores["ledgerOf"]> {
    await (ref ? this.#require((own) => own.has(ref)) : this.#requireWholeStore());
    return super.ledgerOf(ref);
  }

  override async ledgers(): ReturnType<Stores["ledgers"]> {
    await this.#requireWholeStore();
    return super.ledgers();
  }

  override async boundary(): ReturnType<Stores["boundary"]> {
    await this.#require((_, catalog) => !hasServer(catalog));
    return super.boundary();
  }

  override async storeOf(ref?: SecretRef): Promise<Store> {
    await this.#require((own, catalog) => (ref ? own.has(ref) : !hasServer(catalog)));
    const store = await super.storeOf(ref);
    return {
      wrap: store.wrap.bind(store),
      unwrap: store.unwrap.bind(store),
      identity: store.identity.bind(store),
      list: async (folder, options) => {
        await this.#requireWholeStore(folder.mount);
        return store.list(folder, options);
      },
    };
  }

  #requireWholeStore(...more: string[]): Promise<void> {
    return this.#require((own, catalog) => {
      const mounts = servedLanes(catalog).map(({ mount }) => mount);
      return !hasServer(catalog) && own.hasPart(...mounts, ...more);
    });
  }

  async #require(
    isOwn: (own: OwnValues, catalog: Catalog) => boolean | Promise<boolean>,
  ): Promise<void> {
    if (!this.#served) return;
    const catalog = await this.#catalog();
    if (this.#served().approval.isByPerson) return;
    const own = await this.#own();
    // A store stays open while the catalog is read again, so both must be the ones that were checked.
    const isSame = own.catalog.store === catalog.store && own.catalog.project === catalog.project;
    if (!isSame || !(await isOwn(own, catalog))) throw refusalBeyondOwn(catalog.file);
  }

  /** Loaded late, since a delivery outside a session needs none of it. */
  #own(): Promise<OwnValues> {
    return (this.#ownValues ??= import("./own-values.js").then(
      async ({ OwnValues }) => new OwnValues(this.#folders, await this.#catalog()),
    ));
  }
}
