// The catalog as a person last approved it for sessions.
import { createHash } from "node:crypto";
import { dirname, join } from "node:path";
import type { Catalog } from "../model/catalog.js";
import { makeFolder, readIfPresent, writeAtomically } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { realPath } from "../os/paths.js";

const recordFor = ({ state }: Folders, file: string): string =>
  join(state, "approved", `${createHash("sha256").update(realPath(file)).digest("hex").slice(0, 32)}.json`);

export class ApprovedCatalog {
  readonly #record: string;
  #latest: { bytes: Buffer; catalog: Catalog } | undefined;

  constructor(folders: Folders, catalogFile: string) {
    this.#record = recordFor(folders, catalogFile);
  }

  /** Undefined before the first session. While the record is the same, or gone, so is the object. */
  read(): Catalog | undefined {
    const bytes = readIfPresent(this.#record);
    if (bytes && !this.#latest?.bytes.equals(bytes)) this.#latest = { bytes, catalog: parse(bytes) };
    return this.#latest?.catalog;
  }

  write(catalog: Catalog): void {
    const bytes = Buffer.from(JSON.stringify({ v: 1, catalog }));
    if (this.#latest?.bytes.equals(bytes)) return;
    makeFolder(dirname(this.#record));
    writeAtomically(this.#record, bytes);
    this.#latest = { bytes, catalog };
  }
}

export const NOTHING_APPROVED: Catalog = { file: "", store: "local", writes: "conflicts", lanes: [] };

/** A record that is damaged, or from a newer warden, approves nothing, so the person is asked again. */
function parse(bytes: Buffer): Catalog {
  try {
    const { v, catalog } = JSON.parse(bytes.toString()) as { v: unknown; catalog: Catalog };
    return v === 1 && Array.isArray(catalog.lanes) ? catalog : NOTHING_APPROVED;
  } catch {
    return NOTHING_APPROVED;
  }
}
