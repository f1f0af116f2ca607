// One project's catalog, in each checkout of its repository.
import { existsSync } from "node:fs";
import { ApprovedCatalog } from "../../catalog/approved.js";
import { CatalogFile, type Surroundings } from "../../catalog/load.js";
import { realPath } from "../../os/paths.js";
import { inOtherCheckouts } from "../../os/worktrees.js";
import { ServedCatalog } from "./served-catalog.js";

export class Project {
  readonly main: ServedCatalog;
  readonly #others = new Map<string, ServedCatalog>();

  /** `folder` is where the harness was when the session came to it. There may be no file at `place` yet. */
  constructor(
    private readonly surroundings: Surroundings,
    readonly folder: string,
    place: string,
  ) {
    this.main = ServedCatalog.at(surroundings, place);
    // From here on, deleting the record changes nothing.
    this.main.recorded();
  }

  /** The real path of its catalog. */
  get path(): string {
    return realPath(this.main.file.place);
  }

  /** Whether this real path is its catalog's, in any checkout. */
  has(path: string): boolean {
    return path === this.path || inOtherCheckouts(this.path).includes(path);
  }

  /** `path` is one that it `has`. */
  catalogAt(path: string): ServedCatalog {
    return path === this.path ? this.main : this.#inCheckout(path);
  }

  /** The main one, then each other checkout's that has a file of its own. */
  checkouts(): ServedCatalog[] {
    const places = inOtherCheckouts(this.main.file.place).filter(
      (place) => existsSync(place) && realPath(place) === place,
    );
    return [this.main, ...places.map((place) => this.#inCheckout(place))];
  }

  #inCheckout(place: string): ServedCatalog {
    const { main } = this;
    const { folders, buildCache } = this.surroundings;
    const file = existsSync(place) ? place : main.file.file;
    const known = this.#others.get(place);
    if (known?.file.file === file) return known;
    const approval =
      file === main.file.file ? main.approval : new ApprovedCatalog(folders, file, main.approval);
    const catalogFile = new CatalogFile(place, buildCache, file);
    const served = new ServedCatalog(folders, catalogFile, approval, main);
    this.#others.set(place, served);
    return served;
  }
}
