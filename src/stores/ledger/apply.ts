// What `policy apply` has the ledger remember of each secret: its limits, public fields and taint.
import {
  type Catalog,
  groupBySecret,
  type ServedLane,
  servedLanes,
} from "../../model/catalog/catalog.js";
import { ignoring } from "../../model/errors.js";
import {
  describeLimits,
  type Limits,
  loosenings,
  statedLimits,
  strictest,
} from "../../model/limits.js";
import { hasVersions } from "../../model/source.js";
import { locate, proposalsFolder, type SecretRef } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { differences, VERSIONS_KEPT } from "../annotations.js";
import type { KeyValueStore } from "../key-value.js";
import {
  type AppliedLimits,
  copiedLimits,
  copyChanges,
  publicChanges,
  readApplied,
  writeApplied,
} from "./limits.js";
import { taintIn } from "./taint-annotations.js";
import { RecordedMarks, recordMarks, recordVerdict } from "./taint-records.js";

/** What a server's policies say of each secret. The local store has none. */
export interface PolicyClaims {
  /** Another catalog holds it as high risk. */
  isHeldByOthers(ref: SecretRef): boolean;
  /** For that reason, this catalog is not granted it. */
  isWithheld(ref: SecretRef): boolean;
  isNamedBy(catalogFolder: string, ref: SecretRef): boolean;
  /** The limits that the policies enforce. They are all there is where no record could be kept. */
  enforced(ref: SecretRef): Limits | undefined;
}

export interface RecordChange {
  summary: string;
  loosenings: string[];
  /** False where only the secret's annotations differ, which its next write would mend. */
  changesRecord: boolean;
  /** Each is tried even if another is denied. */
  steps: (() => Promise<void>)[];
}

export async function planRecords(
  store: KeyValueStore,
  catalog: Catalog,
  claims: PolicyClaims | undefined,
  forget: boolean,
): Promise<RecordChange[]> {
  const own = proposalsFolder(catalog.name);
  const marks = await RecordedMarks.list(store);
  const planSecret = async (lanes: ServedLane[]): Promise<RecordChange | undefined> => {
    const published = lanes.filter(({ status }) => status !== "draft");
    const [lane] = published;
    if (!lane || claims?.isWithheld(lane)) return undefined;
    // A denial here is no failure: an operator who may write only policies must still be able to apply them.
    const [applied, metadata] = await Promise.all([
      readApplied(store, lane),
      hasVersions(lane)
        ? store.metadata(lane).catch(ignoring("denied", "missing", "catalog"))
        : undefined,
    ]);
    const wanted = forget ? {} : statedLimits(catalog, lanes);
    // Another catalog's limits stay while its policies name the secret. This one replaces the rest.
    const stays = (folder: string): boolean =>
      folder !== own && claims?.isNamedBy(folder, lane) === true;
    const entries = [...(applied ?? [])];
    const kept = strictest(...entries.flatMap(([folder, limits]) => (stays(folder) ? limits : [])));
    const replaced = new Map(entries.filter(([folder]) => !stays(folder)));

    const isHeld = claims?.isHeldByOthers(lane) === true;
    const copy = copiedLimits(metadata?.annotations ?? {});
    // Where the record cannot be read, the copy may hold another catalog's limits.
    const ofHolder: Limits = applied ? { risk: "high" } : copy;
    const inForce = strictest(wanted, kept, isHeld ? ofHolder : {});
    const before = strictest(
      ...replaced.values(),
      claims?.enforced(lane),
      applied?.has(own) ? {} : kept,
    );
    const loosened = new Set([...loosenings(before, wanted), ...loosenings(copy, inForce)]);
    const fields =
      forget || isHeld ? undefined : [...new Set(published.flatMap((each) => each.public ?? []))];

    const steps: RecordChange["steps"] = [];
    const limits = applied && entriesToWrite(own, replaced, forget ? undefined : wanted);
    if (limits?.size) steps.push(() => writeApplied(store, lane, limits, entries.length > 0));
    if (metadata) {
      const versions = await store.mountVersions?.(lane);
      const changes = differences(metadata.annotations, {
        ...copyChanges(inForce),
        ...(fields && publicChanges(fields)),
        ...(versions !== undefined && { [VERSIONS_KEPT]: String(versions) }),
      });
      if (Object.keys(changes).length > 0) steps.push(() => store.annotate(lane, changes));
      // Copy to the mount a mark that is only in the annotations: another tool's, or one older than the mount.
      const { exposures, at = "" } = taintIn(metadata);
      if (exposures && store.isShared && marks.isVisible && marks.on(lane).length === 0)
        steps.push(async () => {
          await recordVerdict(store, lane, metadata);
          await recordMarks(store, lane, exposures, at);
        });
    }
    if (steps.length === 0 && loosened.size === 0) return undefined;
    return {
      steps,
      changesRecord: Boolean(limits?.size),
      summary: forget ? `forget the limits of ${locate(lane)}` : summarise(lane, wanted, fields),
      loosenings: [...loosened].map((what) => `${locate(lane)}: ${what}`),
    };
  };
  const secrets = [...groupBySecret(servedLanes(catalog)).values()];
  return (await mapConcurrently(secrets, planSecret)).flatMap((change) => change ?? []);
}

/** The changes that remove the `replaced` entries, and store `wanted` under the folder `own`. */
function entriesToWrite(
  own: string,
  replaced: AppliedLimits,
  wanted: Limits | undefined,
): Map<string, Limits | undefined> {
  const isWanted = (limits: Limits | undefined): boolean =>
    JSON.stringify(limits) === JSON.stringify(wanted);
  const entries = new Map<string, Limits | undefined>();
  if (isWanted(replaced.get(own)) && isWanted(strictest(...replaced.values()))) return entries;
  for (const folder of replaced.keys()) entries.set(folder, undefined);
  if (wanted) entries.set(own, wanted);
  return entries;
}

function summarise(lane: ServedLane, { risk, ...limits }: Limits, fields: string[] = []): string {
  const parts = [
    `record ${locate(lane)} as ${risk ?? "low"} risk`,
    ...describeLimits(limits).filter((limit) => limit !== "writes: conflicts"),
  ];
  if (fields.length > 0) parts.push(`with public fields ${fields.join(", ")}`);
  return parts.join(", ");
}
