// The masker of a session's filter, for a hook that has no session. It lasts for one call, and asks no server.
import { dirname } from "node:path";
import { readAllowed } from "../../audit/allowed-values.js";
import { localValues } from "../../broker/local-values.js";
import { loadCatalog, nearestCatalog, type Surroundings } from "../../catalog/load.js";
import { forbidCoreDumps } from "../../child/core-dumps.js";
import { SecretsAtHand } from "../../credentials/at-hand.js";
import { couldBeChance } from "../../detect/chance.js";
import { hasRealPart } from "../../detect/parts.js";
import type { Hit } from "../../mask/request/known-values.js";
import { RequestMasker } from "../../mask/request/request-masker.js";
import { explain } from "../../model/errors.js";
import { heldByProject } from "../../os/project-text.js";
import { HARNESSES } from "../harnesses.js";

/** People paste both, and the detector can take them for tokens. */
const REGULAR_EXPRESSION = /\[(?:\\w|a-z|A-Z|0-9)/;
const ANCHOR_IN_DIFF = /^diff-[\da-f]{32}/;

export class HookSecrets {
  readonly masker: RequestMasker;
  /** Set if the store's values could not be read. The other secrets are still masked. */
  warning: string | undefined;
  readonly #atHand: SecretsAtHand;
  readonly #withCatalogs: string[];

  /** `others` are the projects that the call has reached into. */
  constructor(
    private readonly surroundings: Surroundings,
    cwd: string,
    others: readonly string[] = [],
  ) {
    const { env, folders } = surroundings;
    forbidCoreDumps(env, false);
    const catalog = nearestCatalog(surroundings, cwd);
    const folderOf = new Map(
      [...others, cwd].map((each) => [nearestCatalog(surroundings, each), each]),
    );
    folderOf.delete(undefined);
    this.#withCatalogs = [...folderOf.values()];
    const top = catalog === undefined ? cwd : dirname(catalog);
    const started = HARNESSES.map(({ hook }) => hook.projectVariable && env[hook.projectVariable]);
    const project = [...new Set([top, cwd, started.find(Boolean) ?? cwd, ...others])];
    this.masker = new RequestMasker((texts) => heldByProject(texts, top, env));
    this.masker.allow(readAllowed(folders));
    this.#atHand = new SecretsAtHand({ env, project, folders }, {}, HARNESSES);
  }

  /** The files whose secrets are not known, each with the reason. */
  get unread(): ReadonlyMap<string, string> {
    return this.#atHand.unread;
  }

  /** Call it before the first search, and again to learn what has changed. */
  async learn(): Promise<this> {
    this.warning = undefined;
    for (const folder of this.#withCatalogs.toReversed())
      await this.#learnStored(folder).catch((error: unknown) => {
        // Withholding all output would keep the agent from mending a broken catalog.
        this.warning = `warden: warning: the store's values are not masked, since ${explain(error).message}`;
      });
    this.masker.learn(this.#atHand.changed());
    return this;
  }

  async #learnStored(folder: string): Promise<void> {
    const catalog = await loadCatalog(this.surroundings, folder);
    for await (const value of localValues(catalog, this.surroundings.folders))
      if (value.isLowRisk) this.masker.pass(value.secret);
      else this.masker.learn([value]);
  }
}

/** Leaves out stock defaults and plain words. Masking one costs nothing, but stopping the work for it does. */
export function worthStopping(hits: readonly Hit[], bytes: Buffer): Hit[] {
  return hits.filter(({ name, start, end }) => {
    const value = bytes.toString("utf8", start, end);
    if (REGULAR_EXPRESSION.test(value) || ANCHOR_IN_DIFF.test(value)) return false;
    return hasRealPart({ name, value }) && couldBeChance(value, name) === false;
  });
}
