// Gathers the facts that decide whether a secret is a catalog's own.
import { PastWrites } from "../../audit/past-writes.js";
import { catalogIdentity } from "../../catalog/approved.js";
import {
  type Catalog,
  isShared,
  partIn,
  type ServedLane,
  servedLanes,
} from "../../model/catalog/catalog.js";
import { PERSONAL_MOUNT, type SecretRef } from "../../model/store.js";
import type { Folders } from "../../os/folders.js";
import { isOwnSecret, withOwnLanes } from "../../rules/own-values.js";
import { Origins } from "../../stores/origins.js";

const USUAL_MOUNTS = ["secret", PERSONAL_MOUNT];

/** It remembers what it finds, so make a new one for each command. */
export class OwnValues {
  readonly origins: Origins;
  readonly #mounts = new Map<string, Promise<boolean>>();

  constructor(
    folders: Folders,
    readonly catalog: Catalog,
  ) {
    const identity = catalogIdentity(folders, catalog.file);
    const log = new PastWrites(folders);
    this.origins = new Origins(folders, {
      project: catalog.project,
      identity,
      isLoggedAsWriter: ({ version, createdAt }) => {
        const file = log.catalogOf(version, createdAt);
        return file !== undefined && catalogIdentity(folders, file) === identity;
      },
    });
  }

  async has(ref: SecretRef): Promise<boolean> {
    if (isShared(this.catalog, ref)) return false;
    return isOwnSecret(await this.origins.of(ref), () => this.hasPart(ref.mount));
  }

  /** Whether no other catalog is seen to use this one's part of the local store. */
  async hasPart(...mounts: string[]): Promise<boolean> {
    for (const mount of [...USUAL_MOUNTS, ...mounts]) {
      const isOwn = this.#mounts.get(mount) ?? this.origins.storedAllOn(mount);
      this.#mounts.set(mount, isOwn);
      if (!(await isOwn)) return false;
    }
    return true;
  }

  /** The lanes on secrets that this catalog has stored. */
  async storedLanes(): Promise<ServedLane[]> {
    const lanes = servedLanes(partIn(this.catalog, "local"));
    const writers = await Promise.all(lanes.map((lane) => this.origins.of(lane)));
    return lanes.filter((_, at) => writers[at] === "this catalog");
  }

  /** The catalog with only the lanes on its own secrets. A secret that cannot be read is not shown to be one. */
  async narrowed(): Promise<Catalog> {
    const lanes = servedLanes(this.catalog);
    const isOwn = await Promise.all(lanes.map((lane) => this.has(lane).catch(() => false)));
    return withOwnLanes(this.catalog, new Set(lanes.filter((_, at) => isOwn[at])));
  }
}
