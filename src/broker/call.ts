import { appendRecord, auditFolder } from "../audit/log.js";
import { CatalogFile, findCatalog, type Surroundings } from "../catalog/load.js";
import type { CatalogEdit } from "../catalog/rewrite.js";
import { findServedLane } from "../catalog/select.js";
import type { Config } from "../config/config.js";
import { readSetting } from "../config/settings.js";
import type { AuditEvent } from "../model/audit-event.js";
import type { Caller } from "../model/caller.js";
import { type Catalog, type ServedLane, servedLanes } from "../model/catalog/catalog.js";
import { idsWithBases } from "../model/catalog/layers.js";
import { explain, type Objection, WardenError } from "../model/errors.js";
import type { CurrentSecret } from "../model/remembered.js";
import type { Fields, Secret } from "../model/secret.js";
import type { Unread } from "../model/session.js";
import { errorCode, randomWord } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import { objectUnlessPerson, signatureOf, storeUserOf } from "../rules/caller.js";
import type { FolderReport } from "../rules/projects.js";
import type { Writer } from "../rules/locks.js";
import { describeWidening, objectToUnapproved, WAITING_EDITS } from "../rules/widening.js";
import type { ServerClient } from "../stores/openbao/connection/client.js";
import type { Stores } from "../stores/stores.js";
import type { YamlMapping } from "../yaml/render.js";
import { CatalogStores } from "./session/catalog-stores.js";
import type { ServedCatalog } from "./session/served-catalog.js";
import type { Following, WatchedRoute } from "./session/watched-route.js";

/** What a broker is made for. No request can change any of it. */
export interface Binding extends Surroundings {
  caller: Caller;
  /** Asked for late, so that a folder that was deleted stops only what needs it. */
  cwd(): string;
  session?: SessionBinding;
}

/** What a session's parent lends to the broker of each of its callers. */
export interface SessionBinding {
  /** The catalog in the caller's checkout. It throws in a project that the session does not serve. */
  served: () => ServedCatalog;
  /** With the person's token, and connections that stay open. */
  client: () => Promise<ServerClient>;
  /** Has the filter hide these values, or let them through to the model. */
  learn(lane: Pick<ServedLane, "id" | "env" | "files">, values: Fields): void;
  pass(values: readonly Secret[]): void;
  sparePlaceholders(placeholders: readonly string[]): void;
  /** The lanes whose values the filter does not know. Asking reads none. */
  uncovered(): Unread[];
  /** Is told of each event that is logged. */
  noticed(event: AuditEvent): void;
  isIsolated: boolean;
  route: WatchedRoute;
  /** Takes in the project of a folder that the hook has reported. */
  follow(report: FolderReport): Promise<Following>;
}

/** What the calls on one broker have in common. Whatever is slow to load waits until it is asked for. */
export interface Shared {
  catalogFile?: CatalogFile;
  approvedCatalog?: Promise<Catalog>;
  stores?: Stores;
  auditHasFailed?: true;
  /** Work that waits for the caller's next step, by id. */
  open: Map<string, OpenWork>;
}

type OpenWork = object & { abandon?(call: Call): unknown };

type Refused = Omit<AuditEvent, "event" | "outcome">;

/** A message for the user, then any details. */
export type Note = readonly [message: string, ...details: string[]];

/** One request on its way through the broker. */
export class Call {
  readonly notes: Note[] = [];
  readonly caller: Caller;
  readonly env: Env;
  readonly folders: Folders;
  readonly session: SessionBinding | undefined;
  readonly stores: Stores;

  constructor(
    readonly binding: Binding,
    private readonly shared: Shared,
  ) {
    const { caller, env, folders, session } = binding;
    this.caller = caller;
    this.env = env;
    this.folders = folders;
    this.session = session;
    const access = { env, folders, user: storeUserOf(caller), client: session?.client };
    shared.stores ??= new CatalogStores(access, () => this.catalog(), session?.served);
    this.stores = shared.stores;
  }

  /** Joins the reply, whether or not the request succeeds. */
  readonly note = (...note: Note): void => void this.notes.push(note);

  /** For `catch`, where a failure is worth a warning and stops nothing. */
  warnThat(consequence: string): (error: unknown) => void {
    return (error) => this.note(`warning: ${consequence}: ${explain(error).message}`);
  }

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

  /** Changes the keys that `plan` gives for the lane as it is under the lock, if it gives any. */
  editLane(
    lane: ServedLane,
    plan: (now: ServedLane, latest: Catalog) => YamlMapping | undefined,
  ): Promise<void> {
    return this.editCatalog((latest) => {
      const keys = plan(servedLanes(latest).find(({ id }) => id === lane.id) ?? lane, latest);
      return keys ? { change: new Map([[lane.id, keys]]) } : {};
    });
  }

  async lane(id: string): Promise<ServedLane> {
    const catalog = await this.catalog();
    this.enforce(objectToUnapproved(catalog, id), { mode: "unapproved", lane: id });
    this.noteWaitingEdits(catalog, id);
    return findServedLane(catalog, id);
  }

  /** Tells of the edits that no person has approved: those of one lane, or all. */
  noteWaitingEdits({ unapproved = [] }: Catalog, id?: string): void {
    const waiting = unapproved.filter(({ lane }) => id === undefined || lane === id);
    if (waiting.length > 0) this.note(WAITING_EDITS, ...waiting.map(describeWidening));
  }

  /** These lanes and all that they extend, the weakest first. */
  async lanesWithBases(ids: readonly string[]): Promise<ServedLane[]> {
    return Promise.all(
      idsWithBases(servedLanes(await this.catalog()), ids).map((id) => this.lane(id)),
    );
  }

  /** Without `current`, only the catalog's limits count. */
  async asWriter(lane: ServedLane, current?: CurrentSecret): Promise<Writer> {
    return { caller: this.caller, catalog: await this.catalog(), lane, applied: current?.applied };
  }

  /** A section of the user's config, as far as the system's allows. */
  config<Name extends keyof Config>(name: Name): Promise<Config[Name]> {
    return readSetting(this.folders, name);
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
  enforce(objection: Objection, event: Refused): void {
    if (!objection) return;
    this.audit({ event: "refusal", outcome: objection.code, ...event });
    throw objection;
  }

  /** `action` completes "only a person may ...", and `command` is what to ask them to run. */
  requirePerson(action: string, command: string, event: Refused): void {
    this.enforce(objectUnlessPerson(this.caller, action, command), event);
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
