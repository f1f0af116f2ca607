// Takes in what `warden export --out` sealed.
import { checkEntry } from "../../catalog/entry.js";
import { type LanePlan, planForLane } from "../../catalog/lane-plan.js";
import {
  type Catalog,
  hostsOf,
  isServed,
  type ServedLane,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { usageError, WardenError } from "../../model/errors.js";
import { hasVersions, isLeased } from "../../model/source.js";
import { withLock } from "../../os/lock.js";
import { forcedKeys } from "../../rules/new-lanes.js";
import { becomesPublic } from "../../rules/writes.js";
import {
  type ExportedLane,
  type OpenKey,
  unseal,
  withoutDefaults,
} from "../../stores/sealed-export.js";
import type { Call } from "../call.js";
import { markExposed } from "../exposure/mark.js";
import { reportTaint } from "../exposure/taint.js";
import { fieldOf, hasVariable } from "../fields.js";
import { boundaryNote } from "../lanes/usage.js";
import { describeStored, type ImportedLane } from "./outcome.js";
import { type StoredLane, storeLanes } from "./store-lanes.js";

export async function importSealed(
  call: Call,
  { content, key, replace }: { content: Buffer; key: OpenKey; replace: boolean },
): Promise<ImportedLane[]> {
  const catalog = await call.catalog();
  const exported = await unseal(content, key);
  const plans = exported.map((lane) => planFor(call, catalog, lane));
  const storing = { mode: "import", message: "imported from a sealed file", replace };
  const stored = await withLock(`${catalog.file}.import`, () => storeLanes(call, plans, storing));
  for (const [at, each] of stored.entries())
    await carryTaint(call, each, exported[at] as ExportedLane);
  const note = boundaryNote(catalog, "what was imported");
  if (note) call.note(note);
  return stored.map(describeStored);
}

/** A lane that this catalog has keeps its own place and limits, and gets the values by variable. */
function planFor(
  call: Call,
  catalog: Catalog,
  { entry: asExported, fields }: ExportedLane,
): LanePlan {
  const entry = { ...withoutDefaults(asExported, catalog), ...forcedKeys(call.caller) };
  const lane = checkEntry(entry, catalog.store);
  if (!isServed(lane)) throw usageError("the file holds a lane with no secret", "export it again");
  const own = catalog.lanes.find(({ id }) => id === lane.id);
  const isKnown = (name: string): boolean => !!own && isServed(own) && hasVariable(own, name);
  const values = variablesOf(lane).flatMap(([name, field]) => {
    const value = fields.get(field);
    const isPlain = lane.public?.includes(field) === true;
    const isPublic = becomesPublic(call.caller, { isPlain, isSettled: isKnown(name) });
    return value ? { name, value, isPublic } : [];
  });
  if (!own) return { ...planForLane(lane, values), entry };
  const refuse = (cause: string): Error =>
    new WardenError(
      "conflict",
      `this catalog's lane ${lane.id} ${cause}; nothing was stored`,
      "correct it, or rename it",
    );
  if (!isServed(own) || isLeased(own)) throw refuse("stores no value");
  if (own.risk === "low" && asExported.risk === "high")
    throw refuse("is low risk, and the file's is high");
  const unbound = values.find(
    ({ name }) => hostsOf(lane, fieldOf(lane, name)) && !hostsOf(own, fieldOf(own, name)),
  );
  if (unbound) throw refuse(`has no \`hosts\` for ${unbound.name}, and the file's has`);
  const asFile = values.find(({ name }) => !isKnown(name) && lane.files?.[name]);
  if (asFile) throw refuse(`lacks ${asFile.name} under \`files\``);
  return planForLane(own, values);
}

async function carryTaint(
  call: Call,
  { plan, written }: StoredLane,
  { entry, taint }: ExportedLane,
): Promise<void> {
  const { lane, values } = plan;
  if (!taint || values.size === 0) return;
  if (written?.proposal !== undefined || !hasVersions(lane)) {
    call.note(
      `warning: ${lane.id} was exposed, and that could not be marked here; once it is stored, import again`,
    );
    return;
  }
  if (!written && (await reportTaint(call, [lane]))[0]?.state === "tainted") return;
  const names = variablesOf(entry as unknown as ServedLane).flatMap(([name, field]) =>
    taint.fields.includes(field) ? name : [],
  );
  const fields = variablesOf(lane).flatMap(([name, field]) => (names.includes(name) ? field : []));
  await markExposed(call, {
    lanes: [lane.id],
    fields: fields.length > 0 ? fields : undefined,
    message: taint.message,
  });
  call.note(
    `${lane.id} was exposed before its export, and is marked so here; see \`warden taint\``,
  );
}
