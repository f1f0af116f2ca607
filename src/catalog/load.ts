import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Catalog } from "../model/catalog/catalog.js";
import { WardenError } from "../model/errors.js";
import { readCache, writeCache } from "../os/cache.js";
import { nameFor } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import { isInside, repositoryOf, upward } from "../os/paths.js";
import { inMainCheckout, inOtherCheckouts } from "../os/worktrees.js";
import type { ParsedCatalog } from "./parse.js";

export const CATALOG_NAME = "catalog.yaml";
/** Some 30,000 lanes. */
export const MAX_CATALOG_BYTES = 8 * 1024 * 1024;

/** Where warden finds its own files. */
export interface Surroundings {
  env: Env;
  folders: Folders;
  /** The cache folder of this build. */
  buildCache: string;
  /** From --catalog. */
  namedCatalog?: string;
}

export async function loadCatalog(surroundings: Surroundings, cwd: string): Promise<Catalog> {
  return new CatalogFile(findCatalog(surroundings, cwd), surroundings.buildCache).load();
}

export function namedCatalogFile(
  { namedCatalog, env }: Surroundings,
  cwd: string,
): string | undefined {
  const named = namedCatalog ?? (env.WARDEN_CATALOG || undefined);
  return named === undefined ? undefined : resolve(cwd, named);
}

/** In a worktree, there may be no file at the path that this returns: see `fileServing`. */
export function nearestCatalog(search: Surroundings, cwd: string): string | undefined {
  const named = namedCatalogFile(search, cwd);
  if (named !== undefined) return named;
  const places = upward(cwd).map((folder) => join(folder, CATALOG_NAME));
  const found = [...places, join(search.folders.config, CATALOG_NAME)].find(existsSync);
  const top = repositoryOf(cwd);
  if (top === undefined || (found !== undefined && isInside(top, found))) return found;
  // A session may have started in any checkout.
  const isServed = (place: string): boolean =>
    search.env.WARDEN_SESSION
      ? inOtherCheckouts(place).some(existsSync)
      : existsSync(fileServing(place));
  return places.filter((place) => isInside(top, place)).find(isServed) ?? found;
}

/** A worktree lacks a catalog that is not committed, so it uses the main checkout's file. */
export function fileServing(place: string): string {
  const inMain = existsSync(place) ? undefined : inMainCheckout(place);
  return inMain !== undefined && existsSync(inMain) ? inMain : place;
}

export function findCatalog(search: Surroundings, cwd: string): string {
  const { folders } = search;
  const found = nearestCatalog(search, cwd);
  if (found !== undefined) return found;
  const message = `no ${CATALOG_NAME} in ${cwd}, above it or in ${folders.config}`;
  const hint =
    "start one with `warden init`, or name one with --catalog FILE. If it is lost, run `warden import`";
  throw new WardenError("catalog", message, hint);
}

export function readCatalogFile(file: string): Buffer {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    const hint = "check --catalog and WARDEN_CATALOG, or start one with `warden init`";
    const cause = `the catalog ${file} ${stats ? "is not a file" : "does not exist"}`;
    throw new WardenError("catalog", cause, hint);
  }
  if (stats.size > MAX_CATALOG_BYTES) {
    throw new WardenError(
      "catalog",
      `${file} is over the limit of 8 MiB`,
      "split it into several catalogs",
    );
  }
  return readFileSync(file);
}

export interface Snapshot {
  bytes: Buffer;
  parsed: ParsedCatalog;
}

/**
 * A catalog's file, parsed through the cache. A cache entry is the parsed JSON, a newline, and a
 * copy of the file, so it is used only while the file has exactly those bytes.
 */
export class CatalogFile {
  #latest: Snapshot | undefined;
  readonly #cacheEntry: string;

  /** The catalog's dotenv files are relative to its `place`, and its text is in `file`. */
  constructor(
    readonly place: string,
    cacheFolder: string,
    readonly file = fileServing(place),
  ) {
    this.#cacheEntry = join(cacheFolder, `catalog-${nameFor(file)}`);
  }

  /** As it was last read or edited. */
  async load(): Promise<Catalog> {
    return (this.#latest ?? (await this.read())).parsed.catalog;
  }

  /** Reads the file again. If it has not changed, this returns the same object as before. */
  async read(): Promise<Snapshot> {
    const bytes = readCatalogFile(this.file);
    if (this.#latest?.bytes.equals(bytes)) return this.#latest;
    const entry = readCache(this.#cacheEntry);
    const end = entry?.indexOf("\n") ?? 0;
    if (end > 0 && entry?.subarray(end + 1).equals(bytes)) {
      const parsed = JSON.parse(entry.toString("utf8", 0, end)) as ParsedCatalog;
      return this.#keep({ bytes, parsed });
    }
    const { parseSource } = await import("./parse.js");
    return this.remember({ bytes, parsed: parseSource(bytes, this.file) });
  }

  remember(snapshot: Snapshot): Snapshot {
    const { bytes, parsed } = snapshot;
    writeCache(this.#cacheEntry, () =>
      Buffer.concat([Buffer.from(`${JSON.stringify(parsed)}\n`), bytes]),
    );
    return this.#keep(snapshot);
  }

  #keep(snapshot: Snapshot): Snapshot {
    snapshot.parsed.catalog.file = this.place;
    this.#latest = snapshot;
    return snapshot;
  }
}
