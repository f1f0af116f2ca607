// One catalog in one checkout, as far as a session goes by it.
import { existsSync } from "node:fs";
import { ApprovedCatalog, NOTHING_APPROVED } from "../../catalog/approved.js";
import { CatalogFile, type Surroundings } from "../../catalog/load.js";
import type { Catalog } from "../../model/catalog/catalog.js";
import { explain } from "../../model/errors.js";
import type { Folders } from "../../os/folders.js";
import { describeWaiting } from "../../rules/own-values.js";
import { approvedAfterNarrowing, withinApproval } from "../../rules/widening.js";
import { localStamp } from "../../stores/read-ahead.js";
import { printable } from "../../text/text.js";
import { OwnValues } from "./own-values.js";

export class ServedCatalog {
  /** False while the session only masks this catalog's values. It then starts no record of it. */
  isServed = false;
  readonly #wasAbsent: boolean;
  #latest: { approved: Catalog; edited: Catalog; catalog: Catalog } | undefined;
  #own: { whole: Catalog; stamp: string | undefined; catalog: Catalog } | undefined;

  /** `main` is the one that the session came to first, where this one is another checkout's. */
  constructor(
    private readonly folders: Folders,
    readonly file: CatalogFile,
    readonly approval: ApprovedCatalog,
    private readonly main?: ServedCatalog,
  ) {
    this.#wasAbsent = !existsSync(file.file);
  }

  static at({ folders, buildCache }: Surroundings, place: string): ServedCatalog {
    const file = new CatalogFile(place, buildCache);
    return new ServedCatalog(folders, file, new ApprovedCatalog(folders, file.file));
  }

  /**
   * For a catalog that nobody is asked about. A new one is recorded as it stands, so that the
   * agent cannot loosen it. Returns a line for the person if something waits. Never throws.
   */
  async admit(): Promise<string | undefined> {
    if (!existsSync(this.file.file)) return undefined;
    try {
      const { catalog } = (await this.file.read()).parsed;
      if (!this.approval.read()) this.approval.write(catalog);
      return describeWaiting(await this.inForce());
    } catch (error) {
      const [cause = ""] = explain(error).message.split("\n");
      return `the catalog's lanes cannot be used: ${printable(cause)}`;
    }
  }

  /** As far as a person has approved it, or else as far as its values are its own. */
  async inForce(): Promise<Catalog> {
    const whole = await this.#withinRecord();
    if (this.approval.isByPerson) return whole;
    const stamp = localStamp(this.folders);
    if (stamp !== undefined && this.#own?.stamp === stamp && this.#own.whole === whole)
      return this.#own.catalog;
    const catalog = await new OwnValues(this.folders, whole).narrowed();
    this.#own = { whole, stamp, catalog };
    return catalog;
  }

  /** Unless `approval.isByPerson`, no person has seen it. */
  recorded(): Catalog {
    return this.approval.read() ?? NOTHING_APPROVED;
  }

  async #withinRecord(): Promise<Catalog> {
    // What the main one has narrowed counts here at once.
    await this.main?.inForce().catch(() => undefined);
    const edited = (await this.file.read()).parsed.catalog;
    if (this.isServed && !this.approval.read()) await this.#recordLate(edited);
    const approved = this.recorded();
    if (this.#latest?.edited === edited && this.#latest.approved === approved)
      return this.#latest.catalog;
    const catalog = withinApproval(approved, edited);
    // Another checkout is often only behind, and may catch up.
    if (!this.main && approved !== NOTHING_APPROVED)
      this.approval.write(approvedAfterNarrowing(approved, catalog));
    this.#latest = { approved: this.recorded(), edited, catalog };
    return catalog;
  }

  /**
   * The file has appeared or been mended during the session, perhaps by the agent. If a new one
   * already has values, they were stored from outside, as by a person's `import`.
   */
  async #recordLate(edited: Catalog): Promise<void> {
    const lanes = this.#wasAbsent ? await new OwnValues(this.folders, edited).storedLanes() : [];
    if (!this.approval.read())
      this.approval.write({ ...edited, writes: NOTHING_APPROVED.writes, lanes });
  }
}
