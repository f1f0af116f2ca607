import { realpathSync } from "node:fs";
import type { Catalog } from "../model/catalog/catalog.js";
import { WardenError } from "../model/errors.js";
import type { Folders } from "../os/folders.js";
import { withLock } from "../os/lock.js";
import { approvedAfterEdit } from "../rules/widening.js";
import { laneLines, linesFor } from "../yaml/render.js";
import { ApprovedCatalog } from "./approved.js";
import { checkEntry, spreadHighRisk } from "./entry.js";
import { type CatalogFile, MAX_CATALOG_BYTES, type Snapshot } from "./load.js";
import type { ParsedCatalog } from "./parse.js";
import { replaceFile } from "./replace-file.js";
import type { CatalogEdit } from "./rewrite.js";

const NEWLINE = 0x0a;

/** Shows `plan` the catalog as it is under the lock, and makes the edit that it returns. */
export async function editCatalog(
  catalogFile: CatalogFile,
  folders: Folders,
  plan: (latest: Catalog) => CatalogEdit | Promise<CatalogEdit>,
  approved = new ApprovedCatalog(folders, catalogFile.file),
): Promise<void> {
  const { file } = catalogFile;
  await withLock(realpathSync(file), async () => {
    const { bytes, parsed } = await catalogFile.read();
    const edit = await plan(parsed.catalog);
    if (isEmpty(edit)) return;
    const after =
      append(bytes, parsed, edit) ?? (await import("./rewrite.js")).rewrite(bytes, file, edit);
    if (after.bytes.length > MAX_CATALOG_BYTES) {
      const hint = "split it into several catalogs";
      throw new WardenError("catalog", `${file} would grow past the limit of 8 MiB`, hint);
    }
    replaceFile(file, bytes, after.bytes);
    catalogFile.remember(after);
    const record = approved.read();
    if (!record) return;
    const written = lanesWrittenBy(edit);
    approved.write(approvedAfterEdit(record, parsed.catalog, after.parsed.catalog, written));
  });
}

function lanesWrittenBy({
  add = [],
  publish = new Set(),
  change = new Map(),
}: CatalogEdit): Set<string> {
  return new Set([...add.map(({ id }) => id as string), ...publish, ...change.keys()]);
}

function isEmpty({ add = [], ...others }: CatalogEdit): boolean {
  return add.length === 0 && Object.values(others).every(({ size }) => size === 0);
}

/**
 * Adds new lanes to a file that ends with its list of lanes, without parsing it. `rewrite` parses
 * the file twice, which makes `catalog add` five times as slow with 300 lanes.
 */
function append(
  bytes: Buffer,
  { catalog, appendIndent }: ParsedCatalog,
  { add = [], ...others }: CatalogEdit,
): Snapshot | undefined {
  if (appendIndent === undefined || !isEmpty(others)) return undefined;
  const lanes = [...catalog.lanes, ...add.map((entry) => checkEntry(entry, catalog.store))];
  spreadHighRisk(lanes);
  const lines = laneLines(bytes, add, appendIndent);
  if (bytes.at(-1) !== NEWLINE) lines.unshift("");
  return {
    bytes: Buffer.concat([bytes, Buffer.from(linesFor(bytes, lines, appendIndent))]),
    parsed: { catalog: { ...catalog, lanes }, appendIndent },
  };
}
