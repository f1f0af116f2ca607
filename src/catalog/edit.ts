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

/** Shows `plan` the catalog as it is under the lock, and makes the edit that it returns. */
export async function editCatalog(
  catalogFile: CatalogFile,
  folders: Folders,
  plan: (latest: Catalog) => CatalogEdit | Promise<CatalogEdit>,
  approved = new ApprovedCatalog(folders, catalogFile.file),
): Promise<void> {
  const { file } = catalogFile;
  await withLock(realpathSync(file), async () => {
    const { source, parsed } = await catalogFile.read();
    const edit = await plan(parsed.catalog);
    if (isEmpty(edit)) return;
    const after =
      append(source, parsed, edit) ?? (await import("./rewrite.js")).rewrite(source, file, edit);
    if (after.source.length > MAX_CATALOG_BYTES) {
      const hint = "split it into several catalogs";
      throw new WardenError("catalog", `${file} would grow past the limit of 8 MiB`, hint);
    }
    replaceFile(file, source, after.source);
    catalogFile.remember(after);
    const record = approved.read();
    if (record)
      approved.write(
        approvedAfterEdit(record, parsed.catalog, after.parsed.catalog, lanesWrittenBy(edit)),
      );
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

/** The usual change needs no parsing: new lanes, in a file that ends with its list of lanes. */
function append(
  source: Buffer,
  { catalog, appendIndent }: ParsedCatalog,
  { add = [], ...others }: CatalogEdit,
): Snapshot | undefined {
  if (appendIndent === undefined || !isEmpty(others)) return undefined;
  const lanes = [...catalog.lanes, ...add.map((entry) => checkEntry(entry, catalog.store))];
  spreadHighRisk(lanes);
  const lines = [...(source.at(-1) === 0x0a ? [] : [""]), ...laneLines(source, add, appendIndent)];
  return {
    source: Buffer.concat([source, Buffer.from(linesFor(source, lines, appendIndent))]),
    parsed: { catalog: { ...catalog, lanes }, appendIndent },
  };
}
