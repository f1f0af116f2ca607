// The catalog as a person last approved it for sessions.
import { createHash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import type { Catalog } from "../model/catalog/catalog.js";
import { makeFolder, readIfPresent, writeAtomically } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { isInside, realPath, repositoryOf } from "../os/paths.js";
import { inMainCheckout } from "../os/worktrees.js";
import { approvedInWorktree } from "../rules/widening.js";

interface Approval {
  catalog: Catalog;
  /** For a worktree: its base's approval at that time. */
  base?: Catalog;
  /** No person has seen it. It is the catalog as a session first found it, and counts only for the project's own values. */
  isProvisional?: true;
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
    this.#file = trustedPath(folders, catalogFile);
    const inMain = sameInMainCheckout(this.#file);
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
    if (!own || !base) return own?.catalog ?? base;
    // What no person has seen never adds to what one has approved.
    if (this.#isOwnByPerson !== this.#base?.isByPerson)
      return this.#isOwnByPerson ? own.catalog : base;
    if (!own.base) return own.catalog;
    if (this.#joined?.own !== own || this.#joined.base !== base)
      this.#joined = { own, base, catalog: approvedInWorktree(own.catalog, own.base, base) };
    return this.#joined.catalog;
  }

  /** Whether a person approved what `read` last gave. */
  get isByPerson(): boolean {
    return this.#isOwnByPerson || this.#base?.isByPerson === true;
  }

  get #isOwnByPerson(): boolean {
    return this.#latest !== undefined && !this.#latest.isProvisional;
  }

  /** For a person's approval. */
  approve(catalog: Catalog): void {
    this.#save(catalog, true);
  }

  /** Changes the record after a `read`. One that no person has approved stays so. */
  write(catalog: Catalog): void {
    this.#save(catalog, this.isByPerson);
  }

  #save(catalog: Catalog, isByPerson: boolean): void {
    const found = this.#base?.read();
    const base = this.#base?.isByPerson === isByPerson ? found : undefined;
    // Version 2, so that an earlier release does not take it for an approval.
    const record = isByPerson
      ? { v: 1, catalog, base }
      : { v: 2, catalog, base, isProvisional: true as const };
    const bytes = Buffer.from(JSON.stringify(record));
    if (this.#latest?.bytes.equals(bytes)) return;
    makeFolder(dirname(this.#record));
    writeAtomically(this.#record, bytes);
    this.#latest = { bytes, ...record };
  }
}

/** One path for a catalog in all the checkouts of its repository. */
export function catalogIdentity(folders: Folders, file: string): string {
  const path = trustedPath(folders, file);
  return sameInMainCheckout(path) ?? path;
}

/** The real path, unless a link leads out of its project: a clone could link to a catalog that is approved. */
function trustedPath(folders: Folders, file: string): string {
  const folder = realPath(dirname(file));
  const real = realPath(file);
  const isAtHome =
    isInside(repositoryOf(folder) ?? folder, real) || folder === realPath(folders.config);
  return isAtHome ? real : join(folder, basename(file));
}

/** It does not follow the file, which may be such a link. */
function sameInMainCheckout(file: string): string | undefined {
  const folder = inMainCheckout(dirname(file));
  return folder && join(folder, basename(file));
}

export const NOTHING_APPROVED: Catalog = {
  file: "",
  store: "local",
  writes: "conflicts",
  lanes: [],
};

/** A record that is damaged, or from a newer warden, approves nothing, so the person is asked again. */
function parse(bytes: Buffer): Approval {
  const damaged: Approval = { catalog: NOTHING_APPROVED, isProvisional: true };
  try {
    const { v, catalog, base } = JSON.parse(bytes.toString()) as Approval & { v: unknown };
    if (!Array.isArray(catalog.lanes)) return damaged;
    if (v === 1) return { catalog, base };
    return v === 2 ? { catalog, base, isProvisional: true } : damaged;
  } catch {
    return damaged;
  }
}
