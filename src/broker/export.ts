// The ways out of the store for a person: a sealed file, or the dotenv files that the values came from.
import { dirname, resolve } from "node:path";
import { dotenvLanes } from "../catalog/dotenv/nearest.js";
import { selectLanes } from "../catalog/select.js";
import {
  fieldsOf,
  secretFieldsOf,
  type ServedLane,
  servedLanes,
} from "../model/catalog/catalog.js";
import { idsWithBases, isPersonal } from "../model/catalog/layers.js";
import { usageError, WardenError } from "../model/errors.js";
import { type NamedSecret, namedValues } from "../model/secret.js";
import { hasVersions, isLeased } from "../model/source.js";
import { commandToRollBack } from "../model/store.js";
import { mapConcurrently } from "../os/concurrently.js";
import type { ExportedLane, SealKey } from "../stores/sealed-export.js";
import { shellWord } from "../text/text.js";
import type { FetchedValues } from "./access/layered.js";
import { readLane } from "./access/read-lane.js";
import type { Call } from "./call.js";
import { reportTaint } from "./exposure/taint.js";

/** The named lanes and all that they extend, or else every one that stores something. */
export async function permitExport(
  call: Call,
  { lanes: ids }: { lanes: string[] },
): Promise<ServedLane[]> {
  call.requirePerson("export values", "warden export --help", { mode: "export" });
  const catalog = await call.catalog();
  const lanes = await selectLanes(catalog, idsWithBases(servedLanes(catalog), ids));
  return lanes.filter(isExportable);
}

export const isExportable = (lane: ServedLane): boolean =>
  !isLeased(lane) && lane.status !== "draft";

export async function readToExport(
  call: Call,
  lane: ServedLane,
  fields?: string[],
): Promise<FetchedValues> {
  const fetched = await readLane(call, lane, fields);
  const lacking = fetched.lacking?.fields ?? [];
  const wayBack = fetched.lacking?.absence?.version
    ? [`it is deleted; \`${commandToRollBack(lane.id)}\` brings it back`]
    : [];
  if (lacking.length > 0)
    call.note(`${lane.id} has no value to export for ${lacking.join(", ")}`, ...wayBack);
  call.audit({
    event: "delivery",
    mode: "export",
    outcome: "ok",
    lane: lane.id,
    version: fetched.version,
  });
  return fetched;
}

export async function exportDotenv(
  call: Call,
  request: { lanes: string[] },
): Promise<{ file: string; values: NamedSecret[] }[]> {
  const all = await permitExport(call, request);
  const catalog = await call.catalog();
  const lanes = dotenvLanes({ ...catalog, lanes: all });
  const others = all.filter(({ dotenv }) => dotenv === undefined).map(({ id }) => id);
  const hint = `write such a lane with \`warden access ${shellWord(others[0] ?? "LANE")} --out FILE --format dotenv\``;
  if (lanes.length === 0) throw usageError("none of these lanes stands for a dotenv file", hint);
  if (others.length > 0)
    call.note(`not exported, as they stand for no dotenv file: ${others.join(", ")}`, hint);
  const files = new Map<string, NamedSecret[]>();
  const read = await mapConcurrently(lanes, async (lane) => ({
    ...(await readToExport(call, lane)),
    lane,
  }));
  for (const { lane, values } of read) {
    if (lane.files)
      call.note(
        `${lane.id}: not exported, as they are delivered as files: ${Object.keys(lane.files).join(", ")}`,
      );
    const file = resolve(dirname(catalog.file), lane.dotenv);
    files.set(file, [...(files.get(file) ?? []), ...namedValues(lane.env, values)]);
  }
  const filled = [...files]
    .map(([file, values]) => ({ file, values }))
    .filter(({ values }) => values.length > 0);
  if (filled.length === 0) throw nothingToExport();
  return filled;
}

function nothingToExport(): WardenError {
  const hint = "restore a deleted lane, or store some with `warden import` or `warden set`";
  return new WardenError("missing", "these lanes hold no value to export", hint);
}

export async function exportSealed(
  call: Call,
  request: { lanes: string[]; key: SealKey; withoutLocal?: boolean },
): Promise<{ sealed: Buffer; lanes: string[]; personal: string[] }> {
  const lanes = await permitExport(call, request);
  const isLeftOut = (lane: ServedLane): boolean =>
    request.withoutLocal === true && isPersonal(lane);
  const included = lanes.filter((lane) => !isLeftOut(lane));
  const versioned = included.filter((lane) => hasVersions(lane) && fieldsOf(lane).length > 0);
  const reports = new Map(
    (await reportTaint(call, versioned)).map((report) => [report.lane, report]),
  );
  const exported = await mapConcurrently(lanes, async (lane): Promise<ExportedLane> => {
    const entry = { ...lane, proposed: undefined };
    // Its entry still goes along, since other lanes extend it.
    if (isLeftOut(lane)) return { entry, fields: new Map(), taint: undefined };
    const {
      state = "clean",
      exposed_at,
      exposed_fields: named = [],
      detail,
    } = reports.get(lane.id) ?? {};
    if (state === "unknown")
      throw new WardenError(
        "denied",
        `the taint of ${lane.id} could not be read: ${detail ?? ""}`,
        "name the other lanes",
      );

    const isExact = named.every((field) => secretFieldsOf(lane).includes(field));
    const taint = {
      fields: isExact ? named : [],
      message: `exposed before its export${exposed_at ? `, on ${exposed_at.slice(0, 10)}` : ""}`,
    };
    const isExposed = state === "tainted" || state === "unconfirmed";
    const { values, bound } = await readToExport(call, lane);
    // Whoever imports the file takes its hosts on this person's word.
    if (bound?.heldBack.length)
      throw new WardenError(
        "guard",
        `the catalog would send ${bound.heldBack.join(", ")} of ${lane.id} further than the store's record allows`,
        "see the difference with `warden policy apply --dry-run`; then correct the lane's `hosts`, or apply them",
      );
    return {
      entry,
      fields: values,
      taint: isExposed ? taint : undefined,
    };
  });
  if (exported.every(({ fields }) => fields.size === 0)) throw nothingToExport();
  const { seal } = await import("../stores/sealed-export.js");
  const personal = lanes
    .filter((lane, at) => isPersonal(lane) && exported[at]?.fields.size)
    .map(({ id }) => id);
  return {
    sealed: await seal(exported, request.key),
    lanes: included.map(({ id }) => id),
    personal,
  };
}
