// What all the callers in one session share, and a broker for each of them.
import { ApprovedCatalog, NOTHING_APPROVED } from "../../catalog/approved.js";
import { CatalogFile } from "../../catalog/load.js";
import type { AuditEvent } from "../../model/audit-event.js";
import { type Catalog, fieldsOf, type ServedLane, servedLanes } from "../../model/catalog.js";
import { explain } from "../../model/errors.js";
import type { Fields, NamedSecret, Secret } from "../../model/secret.js";
import type { Unread } from "../../model/session.js";
import type { Reading } from "../../model/store.js";
import { realPath } from "../../os/paths.js";
import { isPublicField } from "../../rules/access.js";
import { storeUserOf } from "../../rules/caller.js";
import { objectToOtherCatalog } from "../../rules/session.js";
import { approvedAfterNarrowing, withinApproval } from "../../rules/widening.js";
import type { HeldToken } from "../../stores/openbao/held-token.js";
import { narrowedTo } from "../access/public-fields.js";
import { type Broker, createBroker } from "../broker.js";
import { type Binding, Call, type SessionBinding } from "../call.js";

export interface Filtering {
  learn(values: readonly NamedSecret[]): void;
  pass(secret: Secret): void;
  sparePlaceholder(placeholder: string): void;
}

export class SessionHost {
  route: SessionBinding["route"];
  isIsolated = false;
  /** How many of its writes have landed. */
  writes = 0;
  readonly #file: CatalogFile;
  readonly #approved: ApprovedCatalog;
  #narrowed: { approved: Catalog; edited: Catalog; catalog: Catalog } | undefined;
  #token: Promise<HeldToken> | undefined;
  readonly #started = new Date();
  #localStamp: string | undefined;
  #localLanes: Catalog | undefined;
  readonly #unread = new Map<string, string>();

  /** `binding` is the parent's own, with the session's agent as its caller. */
  constructor(
    private readonly binding: Binding,
    catalogFile: string,
    private readonly filtering: Filtering | undefined,
  ) {
    this.#file = new CatalogFile(catalogFile, binding.buildCache);
    this.#approved = new ApprovedCatalog(binding.folders, catalogFile);
    this.#approved.read();
  }

  /** `askedCatalog` is the real path of the one that the caller would use by itself. */
  brokerFor(askedCatalog: string | undefined): Broker {
    const session: SessionBinding = {
      catalogFile: () => {
        const objection = objectToOtherCatalog(realPath(this.#file.file), askedCatalog);
        if (objection) throw objection;
        return this.#file;
      },
      catalog: () => this.catalog(),
      client: async () => (await this.#heldToken()).client,
      learn: (lane, values) => this.#learn(lane, values),
      sparePlaceholders: (all) => all.forEach((each) => this.filtering?.sparePlaceholder(each)),
      pass: (values) => values.forEach((value) => this.filtering?.pass(value)),
      route: this.route,
      isIsolated: this.isIsolated,
      noticed: ({ event, outcome }) => {
        if (event === "write" && outcome === "ok") this.writes++;
      },
    };
    return createBroker({ ...this.binding, session });
  }

  /** As far as a person has approved it. */
  async catalog(): Promise<Catalog> {
    const edited = (await this.#file.read()).parsed.catalog;
    const approved = this.#approved.read() ?? NOTHING_APPROVED;
    if (this.#narrowed?.edited === edited && this.#narrowed.approved === approved)
      return this.#narrowed.catalog;
    const catalog = withinApproval(approved, edited);
    const narrowed = approvedAfterNarrowing(approved, catalog);
    this.#approved.write(narrowed);
    this.#narrowed = { approved: this.#approved.read() ?? narrowed, edited, catalog };
    return catalog;
  }

  audit(event: AuditEvent): void {
    new Call(this.binding, { open: new Map(), catalogFile: this.#file }).audit(event);
  }

  /** Starts to renew the token before any call needs it. */
  async holdToken(): Promise<void> {
    if ((await this.catalog()).store === "openbao") await this.#heldToken();
  }

  doubtToken(): void {
    void this.#token?.then(
      (token) => token.doubt(),
      () => undefined,
    );
  }

  async #heldToken(): Promise<HeldToken> {
    const { env, caller } = this.binding;
    const token = await (this.#token ??= import("../../stores/openbao/held-token.js").then(({ holdToken }) =>
      holdToken(env, storeUserOf(caller), (secret) =>
        this.filtering?.learn([{ name: "VAULT_TOKEN", secret }]),
      ),
    ));
    await token.refresh();
    return token;
  }

  /** Tells the filter of the local store's values, if they or the lanes have changed. A server's wait for a delivery. */
  async learnStoredValues(): Promise<Unread[]> {
    const inForce = await this.catalog().catch(() => undefined);
    const approved = this.#approved.read() ?? NOTHING_APPROVED;
    // Breaking the file, or taking a lane out of it, must not uncover a value.
    const edited = await this.#file.read().then(
      ({ parsed }) => parsed.catalog,
      () => approved,
    );
    const catalogs = [approved, edited].filter(({ store, lanes }) => store === "local" && lanes.length > 0);
    if (catalogs.length === 0) return [];
    const { LocalStore } = await import("../../stores/local/store.js");
    const stamp = new LocalStore(this.binding.folders).stamp();
    if (stamp !== undefined && stamp === this.#localStamp && edited === this.#localLanes)
      return [...this.#unread];
    const trusted = new Map(servedLanes(inForce ?? approved).map((lane) => [lane.id, lane]));
    for (const catalog of catalogs) {
      const store = new LocalStore(this.binding.folders, catalog.project);
      for (const lane of servedLanes(catalog)) {
        try {
          // A value may have been set, used and replaced since the last request.
          const readings = store.readSince(lane, this.#started);
          await this.#learnVersions({ ...lane, public: trusted.get(lane.id)?.public }, readings);
        } catch (error) {
          this.#unread.set(`lane ${lane.id}`, explain(error).message);
        }
      }
    }
    this.#localStamp = stamp;
    this.#localLanes = edited;
    return [...this.#unread];
  }

  /** `readings` begin with the newest. */
  async #learnVersions(lane: ServedLane, readings: readonly Reading[]): Promise<void> {
    const served = new Set(fieldsOf(lane));
    for (const reading of readings) {
      const narrowed = await narrowedTo(lane, reading.fields);
      // The catalog no longer says whether a field that was unset is public, so its value decides.
      const unset = [...reading.fields.keys()].filter((field) => !readings[0]?.fields.has(field));
      const { public: harmless } = await narrowedTo({ ...lane, public: unset }, reading.fields);
      const isSecret = (field: string): boolean =>
        served.has(field)
          ? !isPublicField(narrowed, reading, field)
          : unset.includes(field) && !harmless?.includes(field);
      this.#learn(lane, new Map([...reading.fields].filter(([field]) => isSecret(field))));
    }
  }

  #learn({ id, env, files }: Pick<ServedLane, "id" | "env" | "files">, values: Fields): void {
    const names = new Map(Object.entries({ ...files, ...env }).map(([variable, field]) => [field, variable]));
    this.filtering?.learn([...values].map(([field, secret]) => ({ name: names.get(field) ?? id, secret })));
  }
}
