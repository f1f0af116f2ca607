// Which catalog stored each secret of the local store. Any catalog can name any path, so only this shows whose a value is.
import { createHash } from "node:crypto";
import type { VersionInfo, VersionList, Writes } from "../model/source.js";
import { secretAt, type SecretRef } from "../model/store.js";
import type { Folders } from "../os/folders.js";
import type { StoredBy } from "../rules/own-values.js";
import { LocalStore } from "./local/store.js";

/** `N HASH`: the catalog with that hash wrote every version up to N. Otherwise `several`. */
const ORIGIN_KEY = "warden_origin";

/** A catalog that may have stored a secret. */
export interface Claimant {
  project: string | undefined;
  /** One path for it in all its checkouts. */
  identity: string;
  /** Whether the audit log says that it wrote this version. */
  isLoggedAsWriter(version: VersionInfo): boolean;
}

export class Origins {
  readonly #store: LocalStore;
  readonly #hash: string;

  constructor(
    folders: Folders,
    private readonly claimant: Claimant,
  ) {
    this.#store = new LocalStore(folders, claimant.project);
    this.#hash = createHash("sha256").update(claimant.identity).digest("hex").slice(0, 32);
  }

  async of(ref: SecretRef): Promise<StoredBy> {
    const stored = await this.#store.metadata(ref);
    if (!stored) return "nobody";
    return this.#wroteAll(stored) ? "this catalog" : "another";
  }

  /** Whether this catalog stored every secret on the mount, in its part of the store. */
  async storedAllOn(mount: string, folder = ""): Promise<boolean> {
    for (const name of await this.#store.list(secretAt(mount, folder))) {
      const path = folder ? `${folder}/${name}` : name;
      const isOwn = name.endsWith("/")
        ? await this.storedAllOn(mount, path.slice(0, -1))
        : (await this.of(secretAt(mount, path))) === "this catalog";
      if (!isOwn) return false;
    }
    return true;
  }

  /** The record lands with the write, whose check-and-set fails if another came between. */
  recording(ref: SecretRef, writes: Writes): Writes {
    const write: Writes["write"] = async (fields, options) => {
      const isMixed = (await this.of(ref)) === "another";
      const origin = isMixed ? "several" : `${options.cas + 1} ${this.#hash}`;
      const annotations = { ...options.annotations, [ORIGIN_KEY]: origin };
      return writes.write(fields, { ...options, annotations });
    };
    return { ...writes, write };
  }

  #wroteAll({ annotations, currentVersion, versions }: VersionList): boolean {
    const origin = annotations[ORIGIN_KEY];
    if (origin !== undefined) return origin === `${currentVersion} ${this.#hash}`;
    // Releases up to 0.2.0 named the catalog only in the audit log.
    const isWhole = versions.length === currentVersion;
    return isWhole && versions.every((version) => this.claimant.isLoggedAsWriter(version));
  }
}
