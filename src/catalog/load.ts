import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Context } from "../context.js";
import type { Catalog } from "../model/catalog.js";
import { WardenError } from "../model/errors.js";
import { readCache, writeCache } from "../os/cache.js";

export const CATALOG_NAME = "catalog.yaml";
/** Some 30,000 lanes. */
export const MAX_CATALOG_BYTES = 8 * 1024 * 1024;

export function findCatalog({
  options,
  env,
  cwd,
  folders,
}: Pick<Context, "options" | "env" | "cwd" | "folders">): string {
  const named = options.catalog ?? (env.WARDEN_CATALOG || undefined);
  if (named !== undefined) return resolve(cwd, named);
  for (let folder = cwd; ; folder = dirname(folder)) {
    if (existsSync(join(folder, CATALOG_NAME))) return join(folder, CATALOG_NAME);
    if (folder === dirname(folder)) break;
  }
  if (existsSync(join(folders.config, CATALOG_NAME))) return join(folders.config, CATALOG_NAME);
  const message = `no ${CATALOG_NAME} in ${cwd}, above it or in ${folders.config}`;
  throw new WardenError("catalog", message, "start one with `warden init`, or name one with --catalog FILE");
}

export function readCatalogFile(file: string): Buffer {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    const hint = "check --catalog and WARDEN_CATALOG, or start one with `warden init`";
    throw new WardenError(
      "catalog",
      `the catalog ${file} ${stats ? "is not a file" : "does not exist"}`,
      hint,
    );
  }
  if (stats.size > MAX_CATALOG_BYTES) {
    throw new WardenError("catalog", `${file} is over the limit of 8 MiB`, "split it into several catalogs");
  }
  return readFileSync(file);
}

export interface Parsed {
  catalog: Catalog;
  /** How far lanes are indented, if their list ends the file, so that text added at the end joins it. */
  appendIndent: number | undefined;
}

export async function loadCatalog(file: string, cacheFolder: string): Promise<Catalog> {
  return { ...(await parseThroughCache(readCatalogFile(file), file, cacheFolder)).catalog };
}

/** An edit reads the catalog again under its lock, and nearly always finds the same bytes. */
let latest: { source: Buffer; parsed: Parsed } | undefined;

export async function parseThroughCache(source: Buffer, file: string, cacheFolder: string): Promise<Parsed> {
  if (latest?.parsed.catalog.file !== file || !latest.source.equals(source)) {
    latest = { source, parsed: await readEntryOrParse(source, file, cacheFolder) };
  }
  return latest.parsed;
}

/** A cache entry is the parsed catalog, a newline, and the very bytes that it was parsed from. */
async function readEntryOrParse(source: Buffer, file: string, cacheFolder: string): Promise<Parsed> {
  const entry = readCache(entryFile(file, cacheFolder));
  const end = entry?.indexOf("\n") ?? 0;
  if (entry?.subarray(end + 1).equals(source) && end > 0) {
    const parsed = JSON.parse(entry.toString("utf8", 0, end)) as Parsed;
    parsed.catalog.file = file;
    return parsed;
  }
  const parsed = (await import("./parse.js")).parseSource(source, file);
  cacheParsed(parsed, source, cacheFolder);
  return parsed;
}

export function cacheParsed(parsed: Parsed, source: Buffer, cacheFolder: string): void {
  const entry = (): Buffer => Buffer.concat([Buffer.from(`${JSON.stringify(parsed)}\n`), source]);
  writeCache(entryFile(parsed.catalog.file, cacheFolder), entry);
}

function entryFile(file: string, cacheFolder: string): string {
  return join(cacheFolder, `catalog-${encodeURIComponent(file).slice(-200)}`);
}
