// A mount falls off when its file is replaced from outside, as by a login or an editor. This puts it back.
import { constants, type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { explain, WardenError } from "../../model/errors.js";
import type { Folders } from "../../os/folders.js";
import { reservePath } from "../reserved-paths.js";
import type { MountPlanner } from "./mount-planner.js";
import { identityOf, type Namespace } from "./namespace.js";
import { mayAccess, wayTo } from "./way.js";

/** A program that has just removed a file may be about to write it anew, and a reserving link would be in its way. */
const SETTLE_MS = 500;
/** A file can change again while it is being covered. */
const ATTEMPTS = 5;

export class MountGuard {
  #watchers: FSWatcher[] = [];
  #settling: NodeJS.Timeout | undefined;
  #vital = new Map<string, string>();

  constructor(
    private readonly folders: Folders,
    private readonly planner: MountPlanner,
    private readonly namespace: Namespace,
    private readonly onBreach: (cause: string) => void,
  ) {}

  /** Throws if a mount cannot be made. A later failure goes to `onBreach`. */
  start(vital: readonly string[]): void {
    this.#mend(true);
    this.#vital = new Map(vital.map((path) => [path, identitiesAlong(path)]));
  }

  stop(): void {
    clearTimeout(this.#settling);
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #onChange(hasSettled: boolean): void {
    try {
      for (const [path, before] of this.#vital)
        if (identitiesAlong(path) !== before)
          throw new WardenError("guard", `${path} was replaced`, "");
      this.#mend(hasSettled);
    } catch (error) {
      this.stop();
      this.onBreach(explain(error).message);
    }
  }

  /** Synchronous, so that the parent serves no call meanwhile. */
  #mend(hasSettled: boolean, attempt = 1): void {
    try {
      if (hasSettled)
        for (const path of this.planner.survey().missing) reservePath(this.folders, path);
      this.#watch(this.planner.survey().entries);
      // A second survey, since a change before the watch began would go unseen.
      const survey = this.planner.survey();
      this.namespace.mount(survey);
      clearTimeout(this.#settling);
      if (survey.missing.length > 0)
        this.#settling = setTimeout(() => this.#onChange(true), SETTLE_MS);
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
      this.#mend(hasSettled, attempt + 1);
    }
  }

  #watch(entries: readonly string[]): void {
    const earlier = this.#watchers.splice(0);
    const known = new Set(entries);
    try {
      for (const folder of new Set(entries.map((path) => dirname(path))))
        if (mayAccess(folder, constants.R_OK))
          this.#watchers.push(
            watch(folder, (event, name) => {
              if (event === "rename" && known.has(join(folder, name ?? ""))) this.#onChange(false);
            }),
          );
    } finally {
      for (const watcher of earlier) watcher.close();
    }
  }
}

function identitiesAlong(path: string): string {
  const { steps, end } = wayTo(path);
  return [...steps, end].map(identityOf).join();
}
