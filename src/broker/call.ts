import { join } from "node:path";
import { appendRecord, auditFolder } from "../audit/log.js";
import { CatalogFile, findCatalog, type Surroundings } from "../catalog/load.js";
import type { CatalogEdit } from "../catalog/rewrite.js";
import { findServedLane } from "../catalog/select.js";
import type { Config } from "../config/config.js";
import type { AuditEvent } from "../model/audit-event.js";
import type { Caller } from "../model/caller.js";
import {
  type Catalog,
  partIn,
  type ServedLane,
  servedLanes,
  storeOf,
} from "../model/catalog/catalog.js";
import { type Objection, WardenError } from "../model/errors.js";
import { idsWithBases } from "../model/catalog/layers.js";
import type { Fields, Secret } from "../model/secret.js";
import type { Unread } from "../model/session.js";
import type { SecretRef, Store } from "../model/store.js";
import { errorCode, randomWord, readIfPresent } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import { signatureOf, storeUserOf } from "../rules/caller.js";
import type { Writer } from "../rules/locks.js";
import { describeWidening, objectToUnapproved, WAITING_EDITS } from "../rules/widening.js";
import type { ServerClient } from "../stores/openbao/connection/client.js";
import type { ServedCatalog } from "./session/catalogs.js";
import type { WatchedRoute } from "./session/watched-route.js";

/** What a broker is made for. No request can change any of it. */
export interface Binding extends Surroundings {
  caller: Caller;
  /** Asked for late, so that a folder that was deleted stops only what needs it. */
  cwd(): string;
  session?: SessionBinding;
}

/** What a session's parent lends to the broker of each of its callers. */
export interface SessionBinding {
  /** The catalog in the caller's checkout. It throws where the caller is in another project. */
  served(): ServedCatalog;
  /** With the person's token, and connections that stay open. */
  client(): Promise<ServerClient>;
  /** Has the filter hide these values, or let them through to the model. */
  learn(lane: Pick<ServedLane, "id" | "env" | "files">, values: Fields): void;
  pass(values: readonly Secret[]): void;
  sparePlaceholders(placeholders: readonly string[]): void;
  /** The lanes whose values the filter does not know. Asking reads none. */
  uncovered(): Unread[];
  /** Is told of each event that is logged. */
  noticed(event: AuditEvent): void;
  isIsolated: boolean;
  /** Absent where the session's command is no harness that warden can route. */
  route?: WatchedRoute;
}

/** What the calls on one broker have in common. Whatever is slow to load waits until it is asked for. */
export interface Shared {
  catalogFile?: CatalogFile;
  approvedCatalog?: Promise<Catalog>;
  stores?: Partial<Record<Catalog["store"], Promise<Store>>>;
  auditHasFailed?: true;
  /** Work that waits for the caller's next step, by id. */
  open: Map<string, OpenWork>;
}

type OpenWork = object & { abandon?(call: Call): unknown };

/** A message for the user, then any details. */
export type Note = readonly [message: string, ...details: string[]];

/** One request on its way through the broker. */
export class Call {
  readonly notes: Note[] = [];
  readonly caller: Caller;
  readonly env: Env;
  readonly folders: Folders;
  readonly session: SessionBinding | undefined;

  constructor(
    readonly binding: Binding,
    private readonly shared: Shared,
  ) {
    ({
      caller: this.caller,
      env: this.env,
      folders: this.folders,
      session: this.session,
    } = binding);
  }

  /** Joins the reply, whether or not the request succeeds. */
  readonly note = (...note: Note): void => void this.notes.push(note);

  catalogFile(): CatalogFile {
    const { binding } = this;
    return (this.shared.catalogFile ??=
      this.session?.served().file ??
      new CatalogFile(findCatalog(binding, binding.cwd()), binding.buildCache));
  }

  async catalog(): Promise<Catalog> {
    const file = this.catalogFile();
    return this.session
      ? (this.shared.approvedCatalog ??= this.session.served().inForce())
      : file.load();
  }

  /** Shows `plan` the catalog's file as it is under the lock, and makes the edit that it returns. */
  async editCatalog(plan: (latest: Catalog) => CatalogEdit | Promise<CatalogEdit>): Promise<void> {
    const { editCatalog } = await import("../catalog/edit.js");
    await editCatalog(this.catalogFile(), this.folders, plan, this.session?.served().approval);
    this.shared.approvedCatalog = undefined;
  }

  async lane(id: string): Promise<ServedLane> {
    const catalog = await this.catalog();
    this.enforce(objectToUnapproved(catalog, id), { mode: "unapproved", lane: id });
    const waiting = catalog.unapproved?.filter(({ lane }) => lane === id) ?? [];
    if (waiting.length > 0) this.note(WAITING_EDITS, ...waiting.map(describeWidening));
    return findServedLane(catalog, id);
  }

  /** These lanes and all that they extend, the weakest first. */
  async lanesWithBases(ids: readonly string[]): Promise<ServedLane[]> {
    return Promise.all(
      idsWithBases(servedLanes(await this.catalog()), ids).map((id) => this.lane(id)),
    );
  }

  async asWriter(lane: ServedLane): Promise<Writer> {
    return { caller: this.caller, catalog: await this.catalog(), lane };
  }

  /** The catalog's store, which keeps what the team shares. Opening it makes no request. */
  async store(): Promise<Store> {
    return this.storeCalled((await this.catalog()).store);
  }

  /** Where a lane's values are, with their limits and the writes that wait for them. */
  async sourceOf(lane: Pick<SecretRef, "mount">): Promise<Store> {
    return this.storeCalled(storeOf(await this.catalog(), lane));
  }

  /** The catalog's store, and then any other that one of its lanes is in. */
  async sources(): Promise<Store[]> {
    const catalog = await this.catalog();
    const names = new Set([
      catalog.store,
      ...servedLanes(catalog).map((lane) => storeOf(catalog, lane)),
    ]);
    return Promise.all([...names].map((name) => this.storeCalled(name)));
  }

  private async storeCalled(name: Catalog["store"]): Promise<Store> {
    const catalog = await this.catalog();
    return ((this.shared.stores ??= {})[name] ??= this.openStore(partIn(catalog, name)));
  }

  async openStore(catalog: Pick<Catalog, "store" | "name" | "project" | "lanes">): Promise<Store> {
    if (catalog.store === "local")
      return new (await import("../stores/local/store.js")).LocalStore(
        this.folders,
        catalog.project,
      );
    const [{ OpenBaoStore }, { ServerClient }] = await Promise.all([
      import("../stores/openbao/store.js"),
      import("../stores/openbao/connection/client.js"),
    ]);
    const client =
      (await this.session?.client()) ?? new ServerClient(this.env, storeUserOf(this.caller));
    return new OpenBaoStore(client, catalog);
  }

  /** A section of the user's config. Its parser is slow to load, and most people have no such file. */
  async config<Name extends keyof Config>(name: Name): Promise<Config[Name]> {
    const file = join(this.folders.config, "config.yaml");
    const source = readIfPresent(file);
    return source && (await import("../config/config.js")).parseSection(source, file, name);
  }

  /** A log that cannot be written, as in a read-only sandbox, warns once and stops nothing. */
  audit(event: AuditEvent, times = 1): void {
    this.session?.noticed(event);
    try {
      const catalog = this.shared.catalogFile?.file;
      appendRecord(this.folders, { ...signatureOf(this.caller), ...event, catalog }, times);
    } catch (error) {
      if (this.shared.auditHasFailed) return;
      this.shared.auditHasFailed = true;
      const cause = errorCode(error) ?? "unknown cause";
      this.note(
        `warning: the audit log in ${auditFolder(this.folders)} could not be written (${cause})`,
      );
    }
  }

  /** Logs and throws a rule's objection, if it has one. */
  enforce(objection: Objection, event: Omit<AuditEvent, "event" | "outcome">): void {
    if (!objection) return;
    this.audit({ event: "refusal", outcome: objection.code, ...event });
    throw objection;
  }

  /** Keeps work that the caller has a part in, such as running a command, and returns its id. */
  leaveOpen(work: OpenWork): string {
    const id = randomWord() + randomWord();
    this.shared.open.set(id, work);
    return id;
  }

  resume<Work>(id: string, kind: new (...args: never[]) => Work): Work {
    const work = this.shared.open.get(id);
    if (work instanceof kind) return work;
    throw new WardenError("unexpected", "that request has already ended", "run the command again");
  }

  /** For a caller that has gone without taking its last steps. */
  async abandonAll(): Promise<void> {
    const left = [...this.shared.open.values()];
    this.shared.open.clear();
    await Promise.all(left.map((work) => work.abandon?.(this)));
  }

  /** As `resume`, for the last step. */
  close<Work>(id: string, kind: new (...args: never[]) => Work): Work {
    const work = this.resume(id, kind);
    this.shared.open.delete(id);
    return work;
  }
}
