import { accessSync, chmodSync, constants, readFileSync, realpathSync, statSync } from "node:fs";
import type { Context } from "../context.js";
import type { Catalog } from "../model/catalog.js";
import { WardenError } from "../model/errors.js";
import { writeAtomically } from "../os/files.js";
import { withLock } from "../os/lock.js";
import { type Entry, laneLines, linesFor } from "../yaml/render.js";
import { checkEntry } from "./entry.js";
import { spreadHighRisk } from "./lane.js";
import { cacheParsed, MAX_CATALOG_BYTES, type Parsed, parseThroughCache, readCatalogFile } from "./load.js";

export interface CatalogEdit {
  add?: readonly Entry[];
  remove?: ReadonlySet<string>;
  publish?: ReadonlySet<string>;
  /** More variables and public fields, by lane. */
  extend?: ReadonlyMap<string, { env: Record<string, string>; public: string[] }>;
}

/**
 * Shows `decide` the catalog as it is under the lock, and makes the change that it returns.
 * The context's catalog and the cache follow.
 */
export async function editCatalog(
  context: Context,
  decide: (
    catalog: Catalog,
    hasChanged: boolean,
  ) => CatalogEdit | undefined | Promise<CatalogEdit | undefined>,
): Promise<void> {
  const shared = await context.catalog();
  const { file } = shared;
  await withLock(realpathSync(file), async () => {
    const source = readCatalogFile(file);
    const before = await parseThroughCache(source, file, context.buildCache);
    const change = await decide(before.catalog, before.catalog.lanes !== shared.lanes);
    shared.lanes = before.catalog.lanes;
    if (!change || isEmpty(change)) return;
    const after =
      append(source, before, change) ?? (await import("./rewrite.js")).rewrite(source, file, change);
    if (after.source.length > MAX_CATALOG_BYTES) {
      throw new WardenError(
        "catalog",
        `${file} would grow past the limit of 8 MiB`,
        "split it into several catalogs",
      );
    }
    replaceFile(file, source, after.source);
    cacheParsed(after.parsed, after.source, context.buildCache);
    shared.lanes = after.parsed.catalog.lanes;
  });
}

function isEmpty({ add = [], ...others }: CatalogEdit): boolean {
  return add.length === 0 && Object.values(others).every(({ size }) => size === 0);
}

/** The usual change needs no parsing: new lanes, in a file that ends with its list of lanes. */
function append(
  source: Buffer,
  { catalog, appendIndent }: Parsed,
  { add = [], ...others }: CatalogEdit,
): { source: Buffer; parsed: Parsed } | undefined {
  if (appendIndent === undefined || !isEmpty(others)) return undefined;
  const lanes = [...catalog.lanes, ...add.map((entry) => checkEntry(entry, catalog.store))];
  spreadHighRisk(lanes);
  const lines = [...(source.at(-1) === 0x0a ? [] : [""]), ...laneLines(source, add, appendIndent)];
  return {
    source: Buffer.concat([source, Buffer.from(linesFor(source, lines, appendIndent))]),
    parsed: { catalog: { ...catalog, lanes }, appendIndent },
  };
}

/** Replaces a file of the user's in one step. It keeps its mode, and a link to it stays a link. */
export function replaceFile(file: string, was: Buffer, content: Buffer): void {
  const target = realpathSync(file);
  accessSync(target, constants.W_OK);
  // An editor takes no lock.
  if (!readFileSync(target).equals(was))
    throw new WardenError("conflict", `${file} changed while warden was working on it`, "try again");
  const mode = statSync(target).mode & 0o777;
  writeAtomically(target, content, { mode });
  chmodSync(target, mode);
}
