// The catalog as a person last approved it for sessions.
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import type { Catalog } from "../model/catalog/catalog.js";
import { makeFolder, readIfPresent, writeAtomically } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { realPath } from "../os/paths.js";
import { inMainCheckout } from "../os/worktrees.js";
import { approvedInWorktree } from "../rules/widening.js";

interface Approval {
  catalog: Catalog;
  /** For a worktree: its base's approval at that time. */
  base?: Catalog;
}

/** In a worktree, both count: what was approved there, and what was approved for its base. */
export class ApprovedCatalog {
  readonly #file: string;
  readonly #record: string;
  readonly #base: ApprovedCatalog | undefined;
  #latest: (Approval & { bytes: Buffer }) | undefined;
  #joined: { own: Approval; base: Catalog; catalog: Catalog } | undefined;

  /** The usual base is the same catalog in the main checkout. */
  constructor(folders: Folders, catalogFile: string, base?: ApprovedCatalog) {
    this.#file = realPath(catalogFile);
    const inMain = inMainCheckout(this.#file);
    this.#base = base ?? (inMain === undefined ? undefined : new ApprovedCatalog(folders, inMain));
    const key = base && base.#file !== inMain ? `${base.#file}\0${this.#file}` : this.#file;
    const name = createHash("sha256").update(key).digest("hex").slice(0, 32);
    this.#record = join(folders.state, "approved", `${name}.json`);
  }

  /** Undefined before the first session. If the record is unchanged or deleted, the last result stands. */
  read(): Catalog | undefined {
    const bytes = readIfPresent(this.#record);
    if (bytes && !this.#latest?.bytes.equals(bytes)) this.#latest = { bytes, ...parse(bytes) };
    const own = this.#latest;
    const base = this.#base?.read();
    if (!own?.base || !base) return own?.catalog ?? base;
    if (this.#joined?.own !== own || this.#joined.base !== base)
      this.#joined = { own, base, catalog: approvedInWorktree(own.catalog, own.base, base) };
    return this.#joined.catalog;
  }

  write(catalog: Catalog): void {
    const base = this.#base?.read();
    const bytes = Buffer.from(JSON.stringify({ v: 1, catalog, base }));
    if (this.#latest?.bytes.equals(bytes)) return;
    makeFolder(dirname(this.#record));
    writeAtomically(this.#record, bytes);
    this.#latest = { bytes, catalog, base };
  }
}

export const NOTHING_APPROVED: Catalog = {
  file: "",
  store: "local",
  writes: "conflicts",
  lanes: [],
};

/** A record that is damaged, or from a newer warden, approves nothing, so the person is asked again. */
function parse(bytes: Buffer): Approval {
  try {
    const { v, catalog, base } = JSON.parse(bytes.toString()) as Approval & { v: unknown };
    return v === 1 && Array.isArray(catalog.lanes)
      ? { catalog, base }
      : { catalog: NOTHING_APPROVED };
  } catch {
    return { catalog: NOTHING_APPROVED };
  }
}
