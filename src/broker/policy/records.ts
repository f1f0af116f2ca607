// Each secret's risk and public fields, recorded beside it. They guard callers that need no role, on either store.
import { type Catalog, groupBySecret, isServed, type ServedLane } from "../../model/catalog.js";
import { explain, hasCode, ignoring } from "../../model/errors.js";
import { applyChanges, publicMarks, riskMark } from "../../model/marks.js";
import { type AnnotationChanges, dataPath, locate, type Store } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";

export interface RiskRecord {
  lane: ServedLane;
  changes: AnnotationChanges;
  summary: string;
}

/** The records that differ from the catalog, but for those at `othersPaths`, which another catalog holds. */
export async function planRecords(
  store: Store,
  catalog: Catalog,
  othersPaths?: ReadonlySet<string>,
): Promise<RiskRecord[]> {
  const own = catalog.lanes
    .filter(isServed)
    .filter((lane) => lane.engine === "kv2" && lane.status !== "draft" && !othersPaths?.has(dataPath(lane)));
  const records = await mapConcurrently([...groupBySecret(own).values()], async (lanes) => {
    const [lane] = lanes;
    // The policies are what bounds an agent, so an operator who may write only those can still apply.
    const metadata = await store.metadata(lane).catch(ignoring("denied", "missing", "catalog"));
    if (!metadata) return [];
    const fields = [...new Set(lanes.flatMap((each) => each.public ?? []))];
    const changes = { ...riskMark(lane.risk), ...publicMarks(fields) };
    const after = applyChanges(metadata.annotations, changes);
    if (Object.keys(changes).every((key) => after[key] === metadata.annotations[key])) return [];
    const summary = `record ${locate(lane)} as ${lane.risk} risk${fields.length > 0 ? `, with public fields ${fields.join(", ")}` : ""}`;
    return { lane, changes, summary };
  });
  return records.flat();
}

/** A secret whose metadata the token may not change is named, and stops no other. */
export async function applyRecords(
  store: Store,
  records: readonly RiskRecord[],
  warn: (message: string) => void,
): Promise<void> {
  await mapConcurrently(records, ({ lane, changes }) =>
    store.annotate(lane, changes).catch((error: unknown) => {
      if (!hasCode(error, "denied")) throw error;
      warn(`warning: not recorded: ${explain(error).message}`);
    }),
  );
}
