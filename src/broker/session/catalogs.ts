// The catalog that a session serves, in each checkout of its repository.
import { existsSync } from "node:fs";
import { ApprovedCatalog, NOTHING_APPROVED } from "../../catalog/approved.js";
import { CatalogFile, type Surroundings } from "../../catalog/load.js";
import type { Catalog } from "../../model/catalog/catalog.js";
import { realPath } from "../../os/paths.js";
import { inOtherCheckouts } from "../../os/worktrees.js";
import { objectToOtherCatalog } from "../../rules/session.js";
import { approvedAfterNarrowing, withinApproval } from "../../rules/widening.js";

export class ServedCatalog {
  #latest: { approved: Catalog; edited: Catalog; catalog: Catalog } | undefined;

  /** `own` is the session's own, where this one is another checkout's. */
  constructor(
    readonly file: CatalogFile,
    readonly approval: ApprovedCatalog,
    private readonly own?: ServedCatalog,
  ) {}

  /** As far as a person has approved it. */
  async inForce(): Promise<Catalog> {
    // What the session's own has narrowed counts here at once.
    await this.own?.inForce().catch(() => undefined);
    const edited = (await this.file.read()).parsed.catalog;
    const approved = this.approved();
    if (this.#latest?.edited === edited && this.#latest.approved === approved)
      return this.#latest.catalog;
    const catalog = withinApproval(approved, edited);
    // Another checkout is often only behind, and may catch up.
    if (!this.own) this.approval.write(approvedAfterNarrowing(approved, catalog));
    this.#latest = { approved: this.approved(), edited, catalog };
    return catalog;
  }

  approved(): Catalog {
    return this.approval.read() ?? NOTHING_APPROVED;
  }
}

export class SessionCatalogs {
  readonly own: ServedCatalog;
  readonly #others = new Map<string, ServedCatalog>();

  constructor(
    private readonly surroundings: Surroundings,
    place: string,
  ) {
    const file = new CatalogFile(place, surroundings.buildCache);
    this.own = new ServedCatalog(file, new ApprovedCatalog(surroundings.folders, file.file));
    // From here on, deleting the record changes nothing.
    this.own.approved();
  }

  /** `asked` is the real path of the one that a caller would use by itself. */
  servedFor(asked: string | undefined): ServedCatalog {
    const own = realPath(this.own.file.place);
    if (asked === undefined || asked === own) return this.own;
    const objection = objectToOtherCatalog(own, inOtherCheckouts(own), asked);
    if (objection) throw objection;
    return this.#at(asked);
  }

  /** The session's own, then each other checkout's that has a file of its own. */
  all(): ServedCatalog[] {
    const places = inOtherCheckouts(this.own.file.place).filter(
      (place) => existsSync(place) && realPath(place) === place,
    );
    return [this.own, ...places.map((place) => this.#at(place))];
  }

  #at(place: string): ServedCatalog {
    const { own } = this;
    const { folders, buildCache } = this.surroundings;
    const file = existsSync(place) ? place : own.file.file;
    const known = this.#others.get(place);
    if (known?.file.file === file) return known;
    const approval =
      file === own.file.file ? own.approval : new ApprovedCatalog(folders, file, own.approval);
    const served = new ServedCatalog(new CatalogFile(place, buildCache, file), approval, own);
    this.#others.set(place, served);
    return served;
  }
}
