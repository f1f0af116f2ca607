import { appendRecord, auditFolder } from "./audit/log.js";
import { findCatalog, loadCatalog } from "./catalog/load.js";
import { Io } from "./cli/io.js";
import type { AuditEvent } from "./model/audit-event.js";
import type { Caller } from "./model/caller.js";
import type { Catalog } from "./model/catalog.js";
import type { Store } from "./model/store.js";
import { errorCode } from "./os/files.js";
import { type Env, findFolders, type Folders } from "./os/folders.js";
import { isTerminal } from "./os/terminal.js";
import { identifyCaller } from "./rules/caller.js";
import { openStore } from "./stores/open.js";

/** The world as a command sees it. Whatever is slow to load waits until it is asked for. */
export class Context {
  readonly io: Io;
  readonly folders: Folders;
  readonly caller: Caller;
  /** The global options, set once the arguments are parsed. */
  options: { catalog?: string; json?: boolean } = {};
  /** What follows `--exec` or `--from-exec`. */
  childCommand: readonly string[] = [];
  #catalog: Catalog | undefined;
  #store: Promise<Store> | undefined;
  #auditFailed = false;

  constructor(
    readonly env: Env,
    /** The cache folder of this build. */
    readonly buildCache: string,
  ) {
    this.io = new Io(env);
    this.folders = findFolders(env);
    this.caller = identifyCaller(env, () => isTerminal(0));
  }

  /** Asked for late, so that a folder that was deleted is an error like any other. */
  get cwd(): string {
    return process.cwd();
  }

  async catalog(): Promise<Catalog> {
    return (this.#catalog ??= await loadCatalog(findCatalog(this), this.buildCache));
  }

  /** The catalog's store. Opening it makes no request. */
  store(): Promise<Store> {
    return (this.#store ??= this.catalog().then((catalog) => openStore(this, catalog)));
  }

  /** A log that cannot be written, as in a read-only sandbox, warns once and stops nothing. */
  audit(event: AuditEvent): void {
    const { id: caller, kind } = this.caller;
    const time = new Date().toISOString();
    try {
      const catalog = this.#catalog?.file;
      appendRecord(this.folders, { v: 1, time, caller, agent: kind === "agent", ...event, catalog });
    } catch (error) {
      if (this.#auditFailed) return;
      this.#auditFailed = true;
      const cause = errorCode(error) ?? "unknown cause";
      this.io.note(`warning: the audit log in ${auditFolder(this.folders)} could not be written (${cause})`);
    }
  }
}
