// The projects that a session masks and serves: the one that it started in, and those that its harness has moved to.
import { statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { CATALOG_NAME, nearestCatalog } from "../../catalog/load.js";
import { upToRepository } from "../../credentials/project-files.js";
import { attempt } from "../../os/attempt.js";
import { homeFolder } from "../../os/folders.js";
import { isInside, realPath, repositoryOf, upward } from "../../os/paths.js";
import { worktreesOf } from "../../os/worktrees.js";
import {
  type FolderReport,
  isByPerson,
  MOST_PROJECTS,
  opensCatalog,
  whyPastLimit,
} from "../../rules/projects.js";
import { refusalOfOtherCatalog } from "../../rules/session.js";
import type { Binding } from "../call.js";
import { Project } from "./project.js";
import type { ServedCatalog } from "./served-catalog.js";
import type { Following, WatchedRoute } from "./watched-route.js";

/** Where a caller says that it is. It only chooses among the projects that are served. */
export interface CallerPlace {
  /** The real path of the catalog that it would use by itself. */
  catalog?: string;
  folder?: string;
}

interface Terms {
  catalogFile: string;
  isIsolated: boolean;
  route: Pick<WatchedRoute, "cover">;
}

export class SessionProjects {
  readonly first: Project;
  readonly #projects: Project[];
  /** The folders whose files the filter masks. */
  readonly #tops: string[];
  /** The home folder and those above it, which hold many projects and are searched only in part. */
  readonly #aroundHome: string[];
  readonly #followed = { byPerson: 0, byAgent: 0 };

  constructor(
    private readonly binding: Binding,
    private readonly terms: Terms,
  ) {
    this.#aroundHome = upward(realPath(homeFolder(binding.env)));
    this.first = new Project(binding, binding.cwd(), terms.catalogFile);
    this.first.main.isServed = true;
    this.#projects = [this.first];
    this.#tops = [dirname(terms.catalogFile), binding.cwd()].flatMap(upToRepository).map(realPath);
  }

  all(): readonly Project[] {
    return this.#projects;
  }

  /** With no catalog, a caller belongs to the nearest project around it. Any other gets the first. */
  ofCaller({ catalog, folder = "" }: CallerPlace): Project {
    const served = this.#served();
    if (catalog !== undefined) return served.find((each) => each.has(catalog)) ?? this.first;
    const around = upward(folder).flatMap((above) =>
      served.filter((each) => each.folder === above),
    );
    return around[0] ?? this.first;
  }

  /** Throws unless `asked` is the project's catalog. */
  servedIn(project: Project, asked = project.path): ServedCatalog {
    if (project.has(asked)) return project.catalogAt(asked);
    const paths = this.#served().map(({ path }) => path);
    throw refusalOfOtherCatalog(paths, asked);
  }

  async follow(report: FolderReport): Promise<Following> {
    if (!isFolder(report.folder)) return {};
    const folder = realPath(report.folder);
    const found = nearestCatalog(this.binding, folder);
    const tops = this.#topsToCover(folder, found);
    const opens = opensCatalog(report, this.terms.isIsolated);
    const place = found ?? (opens ? this.#placeForCatalog(folder, tops) : undefined);
    let project = place === undefined ? undefined : this.#withCatalog(place);
    const isNew = place !== undefined && !project;
    if (isNew || tops.length > 0) {
      const kind = isByPerson(report) ? "byPerson" : "byAgent";
      if (this.#followed[kind] === MOST_PROJECTS) return { reason: whyPastLimit(report) };
      this.#followed[kind]++;
    }
    for (const top of tops) {
      this.#tops.push(top);
      this.terms.route.cover(top);
    }
    if (isNew) {
      project = new Project(this.binding, folder, place);
      this.#projects.push(project);
    }
    if (!opens || !project || project.main.isServed) return {};
    const waiting = await project.main.admit();
    project.main.isServed = true;
    return { notice: waiting && `warden: ${waiting}` };
  }

  #served(): Project[] {
    return this.#projects.filter(({ main }) => main.isServed);
  }

  #withCatalog(place: string): Project | undefined {
    const path = realPath(place);
    return this.#projects.find((each) => each.has(path));
  }

  /** Where `init` would put one. None for a folder within a project that is served. */
  #placeForCatalog(folder: string, newTops: readonly string[]): string | undefined {
    const around = this.ofCaller({ folder }).folder;
    const isWithin = this.#holds(around, folder) && repositoryOf(around) === repositoryOf(folder);
    return isWithin && newTops.length === 0 ? undefined : join(folder, CATALOG_NAME);
  }

  /** The folders of this project that the filter does not search yet. */
  #topsToCover(folder: string, catalog: string | undefined): string[] {
    const beside = catalog === undefined ? [] : [realPath(dirname(catalog))];
    const folders = [folder, ...beside.filter((each) => isInside(each, folder))];
    return [...new Set(folders.map((each) => this.#topOf(each)))].filter(
      (top) => !this.#isCovered(top),
    );
  }

  /** The top of its repository. A repository of dotfiles does not make the home folder one project. */
  #topOf(folder: string): string {
    const top = repositoryOf(folder) ?? folder;
    return this.#aroundHome.includes(top) ? folder : top;
  }

  /** A repository within a folder that is searched still gets a search of its own, which no other crowds out. */
  #isCovered(top: string): boolean {
    const checkouts = worktreesOf(top);
    if (checkouts.includes(top)) return checkouts.some((each) => this.#tops.includes(each));
    return this.#tops.some((each) => this.#holds(each, top));
  }

  #holds(top: string, folder: string): boolean {
    return top === folder || (isInside(top, folder) && !this.#aroundHome.includes(top));
  }
}

function isFolder(path: string): boolean {
  return isAbsolute(path) && attempt(() => statSync(path).isDirectory()) === true;
}
