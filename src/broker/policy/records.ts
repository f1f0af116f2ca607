// What `policy apply` has the store remember of each secret: its limits, its public fields and its taint.
import {
  type Catalog,
  groupBySecret,
  partIn,
  type ServedLane,
  servedLanes,
} from "../../model/catalog/catalog.js";
import { explain, hasCode, ignoring } from "../../model/errors.js";
import { exposuresOf } from "../../model/history/exposure.js";
import {
  copiedLimits,
  copyChanges,
  describeLimits,
  type Limits,
  loosenings,
  statedLimits,
  strictest,
} from "../../model/limits.js";
import { differences, publicMarks, VERSIONS_KEPT } from "../../model/marks.js";
import {
  type AnnotationChanges,
  dataPath,
  locate,
  type Metadata,
  proposalsFolder,
  type Store,
} from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { kvPath } from "../../stores/openbao/kv/mounts.js";
import type { OtherCatalogsClaims } from "../../stores/openbao/policy/plan.js";
import { type AppliedLimits, readApplied, writeApplied } from "../../stores/proposals/applied.js";
import { keepMark, keepVerdict, KeptMarks } from "../../stores/proposals/marks.js";
import type { Call } from "../call.js";

export interface RecordChange {
  lane: ServedLane;
  /** For the record on warden's mount, by catalog. */
  limits: Map<string, Limits | undefined>;
  hasRecord: boolean;
  /** For the secret itself. */
  annotations: AnnotationChanges;
  /** Where it has a mark that warden's mount lacks. */
  marked?: Metadata;
  summary: string;
  loosenings: string[];
}

export async function planAllRecords(
  call: Call,
  standing: OtherCatalogsClaims | undefined,
  forget = false,
): Promise<RecordChange[]> {
  const catalog = await call.catalog();
  const plans = (await call.sources()).map((store) =>
    planRecords(
      store,
      partIn(catalog, store.kind),
      store.kind === "local" ? undefined : standing,
      forget,
    ),
  );
  return (await Promise.all(plans)).flat();
}

/** The records that differ from the catalog. With `forget`, as if it limited nothing. The local store has no `standing`. */
export async function planRecords(
  store: Store,
  catalog: Catalog,
  standing: OtherCatalogsClaims | undefined,
  forget = false,
): Promise<RecordChange[]> {
  const own = proposalsFolder(catalog.name);
  const marks = await KeptMarks.list(store);
  const plan = async (lanes: ServedLane[]): Promise<RecordChange[]> => {
    const published = lanes.filter(({ status }) => status !== "draft");
    const [lane] = published;
    if (!lane || standing?.withheld.has(dataPath(lane))) return [];
    // The policies are what bounds an agent, so an operator who may write only those can still apply.
    const [applied, metadata] = await Promise.all([
      readApplied(store, lane),
      lane.engine === "kv2"
        ? store.metadata(lane).catch(ignoring("denied", "missing", "catalog"))
        : undefined,
    ]);
    const wanted = forget ? {} : statedLimits(catalog, lanes);
    const { kept, replaced } = splitApplied(applied, own, lane, standing);
    const isHeld = standing?.heldByOthers.has(dataPath(lane)) === true;
    const copy = copiedLimits(metadata?.annotations ?? {});
    // Where the record cannot be read, the copy may hold another catalog's limits.
    const inForce = strictest(wanted, kept, isHeld ? (applied ? { risk: "high" } : copy) : {});
    const before = strictest(
      ...replaced.values(),
      standing?.enforced[dataPath(lane)],
      applied?.has(own) ? {} : kept,
    );

    const limits = new Map<string, Limits | undefined>(
      [...replaced.keys()].map((folder) => [folder, undefined]),
    );
    if (!forget) limits.set(own, wanted);
    const isCurrent =
      isSame(applied?.get(own), wanted) && isSame(strictest(...replaced.values()), wanted);
    if (!applied || (isCurrent && !forget)) limits.clear();
    const fields =
      forget || isHeld ? undefined : [...new Set(published.flatMap((each) => each.public ?? []))];
    const versions = metadata && (await store.mountVersions?.(lane));

    const annotations = metadata
      ? differences(metadata.annotations, {
          ...copyChanges(inForce),

          ...(fields && publicMarks(fields)),
          ...(versions !== undefined && { [VERSIONS_KEPT]: String(versions) }),
        })
      : {};
    const lacksMark = store.kind !== "local" && marks.isVisible && !marks.has(lane);
    const marked =
      lacksMark && metadata && exposuresOf(metadata.annotations) ? metadata : undefined;
    const loosened = [...loosenings(before, wanted), ...loosenings(copy, inForce)];
    if (limits.size + Object.keys(annotations).length + loosened.length === 0 && !marked) return [];
    return [
      {
        lane,
        limits,
        hasRecord: Boolean(applied?.size),
        annotations,
        marked,
        summary: forget ? `forget the limits of ${locate(lane)}` : summarise(lane, wanted, fields),
        loosenings: [...new Set(loosened)].map((what) => `${locate(lane)}: ${what}`),
      },
    ];
  };
  return (await mapConcurrently([...groupBySecret(servedLanes(catalog)).values()], plan)).flat();
}

const isSame = (a: Limits | undefined, b: Limits): boolean =>
  JSON.stringify(a) === JSON.stringify(b);

/** Another catalog's limits stay while its policies name the secret. Any others are this catalog's to replace. */
function splitApplied(
  applied: AppliedLimits | undefined,
  own: string,
  lane: ServedLane,
  standing: OtherCatalogsClaims | undefined,
): { kept: Limits; replaced: AppliedLimits } {
  const paths = [dataPath(lane), ...(lane.engine === "kv2" ? [kvPath(lane, "metadata")] : [])];
  const stays = (folder: string): boolean =>
    folder !== own && paths.some((path) => standing?.namedByOthers.get(folder)?.has(path));
  const all = [...(applied ?? [])];
  return {
    kept: strictest(...all.flatMap(([folder, limits]) => (stays(folder) ? limits : []))),
    replaced: new Map(all.filter(([folder]) => !stays(folder))),
  };
}

function summarise(lane: ServedLane, { risk, ...limits }: Limits, fields: string[] = []): string {
  const unusual = describeLimits(limits).filter((limit) => limit !== "writes: conflicts");
  const publicFields = fields.length > 0 ? [`with public fields ${fields.join(", ")}`] : [];
  return [`record ${locate(lane)} as ${risk ?? "low"} risk`, ...unusual, ...publicFields].join(
    ", ",
  );
}

/** What the token may not record is named, and stops nothing else. */
export async function applyRecords(call: Call, records: readonly RecordChange[]): Promise<void> {
  const unlessDenied = (error: unknown): void => {
    if (!hasCode(error, "denied")) throw error;
    call.note(`warning: not recorded: ${explain(error).message}`);
  };
  await mapConcurrently(records, async ({ lane, limits, hasRecord, annotations, marked }) => {
    const store = await call.sourceOf(lane);
    if (limits.size > 0) await writeApplied(store, lane, limits, hasRecord).catch(unlessDenied);
    if (Object.keys(annotations).length > 0)
      await store.annotate(lane, annotations).catch(unlessDenied);
    if (marked) await keepTaint(store, lane, marked).catch(unlessDenied);
  });
}

async function keepTaint(store: Store, lane: ServedLane, metadata: Metadata): Promise<void> {
  const at = metadata.annotations.exposed_at ?? "";
  await keepVerdict(store, lane, metadata);
  for (const exposure of exposuresOf(metadata.annotations) ?? [])
    await keepMark(store, lane, { ...exposure, at });
}
