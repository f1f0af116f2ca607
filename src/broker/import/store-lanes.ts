import { keysWith, type LanePlan } from "../../catalog/lane-plan.js";
import { isServed, type ServedLane } from "../../model/catalog/catalog.js";
import type { WriteIntent } from "../../model/change.js";
import { WardenError } from "../../model/errors.js";
import type { CurrentSecret } from "../../model/remembered.js";
import type { Fields } from "../../model/secret.js";
import { locate } from "../../model/store.js";
import { signatureOf } from "../../rules/caller.js";
import { checkImportTarget, laneWaitsAsLayer, objectToImport } from "../../rules/new-lanes.js";
import { optionalFor } from "../../rules/personal.js";
import { becomesPublic, checkNotLocked } from "../../rules/writes.js";
import { shellWord } from "../../text/text.js";
import type { YamlMapping } from "../../yaml/render.js";
import type { Call } from "../call.js";
import { draftKeys, policyToWait, secretToWait } from "../lanes/admission.js";
import { admitWrite, withFailureAudit } from "../write/admit.js";
import { performWrite, type Written } from "../write/submit.js";
import { lanesAffectedBy } from "./overriding.js";
import { placePersonal } from "./personal.js";

export interface StoredLane {
  plan: LanePlan;
  /** Fields that the store did not have, or had another value for. */
  added: string[];
  /** Variables whose stored value gave way. */
  replaced: string[];
  /** Absent if there was nothing to write. */
  written?: Written;
  /** Why the new lane is a draft. */
  waits?: string;
}

export type Storing = Pick<WriteIntent, "mode" | "message" | "force" | "unverified"> & {
  /** Whether a different value that is stored already gives way. */
  replace: boolean;
};

/** Checks every lane, then stores and reads back each, then tells the catalog. */
export async function storeLanes(
  call: Call,
  given: LanePlan[],
  storing: Storing,
): Promise<StoredLane[]> {
  const plans = await placePersonal(call, given);
  const checked: Checked[] = [];
  for (const plan of plans)
    checked.push(await compare(call, plan, await checkPlan(call, plan, plans, storing), storing));
  const done: StoredLane[] = [];
  const changed = new Set<string>();
  try {
    for (const first of checked) {
      const { plan, waits, overrides } = first;
      // An earlier lane may be on the same secret.
      const { base, changes } = changed.has(locate(plan.lane))
        ? await compare(call, plan, first, storing)
        : first;
      changed.add(locate(plan.lane));
      const intent = { ...intentFor(plan, storing), overrides };
      // Against the `base` that was compared, so that a field which has changed since is a conflict.
      const write = async (compared: CurrentSecret): Promise<Written> => {
        await admitWrite(call, intent);
        return performWrite(call, intent, compared, { action: "put", changes });
      };
      const written =
        base && changes.size > 0
          ? await withFailureAudit(call, intent, () => write(base))
          : undefined;
      if (written && written.proposal === undefined) await readBack(call, plan);
      done.push({ plan, added: first.added, replaced: first.replaced, waits, written });
    }
  } catch (error) {
    // A lane may extend one that was not reached. The values are safe, and the next import finds them.
    await addToCatalog(call, done, storing).catch(() => undefined);
    throw error;
  }
  await addToCatalog(call, done, storing);
  return done;
}

/** An agent may import into a new lane that is closed to agents, since it has the file's values already. */
export function intentFor({ lane, entry }: LanePlan, storing: Storing): WriteIntent {
  const isOwnNewLane = entry !== undefined && storing.mode === "import";
  return { ...storing, action: "put", lane: isOwnNewLane ? { ...lane, agents: undefined } : lane };
}

/** `overrides` is set where an existing lane gains a variable that now comes from another lane. */
type Admission = Pick<StoredLane, "waits"> & Pick<WriteIntent, "overrides">;

/** What can be checked with no value. */
export async function checkPlan(
  call: Call,
  plan: LanePlan,
  all: readonly LanePlan[],
  storing: Storing,
): Promise<Admission> {
  const { values, entry, more } = plan;
  const { lane } = intentFor(plan, storing);
  const waits = entry ? await policyToWait(call, lane) : undefined;
  if (values.size > 0)
    call.enforce(objectToImport(call.caller, lane), { mode: storing.mode, lane: lane.id });
  if (more) checkNotLocked(call.caller, await call.catalog(), lane);
  if (entry) checkImportTarget(lane, await secretToWait(call, lane));
  const catalog = await call.catalog();
  const asLayer = laneWaitsAsLayer(call.caller, catalog, () => lanesAffectedBy(catalog, plan, all));
  return entry ? { waits: waits ?? asLayer } : { overrides: asLayer };
}

type Checked = StoredLane & Admission & { base?: CurrentSecret; changes: Fields };

async function compare(
  call: Call,
  plan: LanePlan,
  { waits, overrides }: Admission,
  storing: Storing,
): Promise<Checked> {
  const { lane, values } = plan;
  if (values.size === 0)
    return { plan, changes: new Map(), added: [], replaced: [], waits, overrides };
  const base = await call.stores.current(lane);
  const { fields, recordedPublic } = base;
  const differing = [...values].filter(
    ([field, { value }]) => fields.get(field)?.equals(value) === false,
  );
  // A new variable must not replace a field that another lane may deliver.
  // A variable that was put back in its file is not new: the field was its own.
  const isNew = (name: string): boolean =>
    plan.more?.env?.[name] !== undefined && !lane.stays?.includes(name);
  const clashing = storing.replace ? differing.filter(([, { name }]) => isNew(name)) : differing;
  if (clashing.length > 0) {
    const names = clashing.map(([, { name }]) => name).join(", ");
    const message = `${locate(lane)} already holds a different value for ${names}; nothing was stored`;
    const hint = storing.replace
      ? `add the variable to ${shellWord(lane.id)} in the catalog, with the field that it should have`
      : "if the file's value is stale, delete it; to store it as a new version, add --replace";
    throw new WardenError("conflict", message, hint);
  }

  // Only a write records a field as public, so an unchanged value may need one too.
  const isUnrecorded = (field: string): boolean =>
    becomesPublic(call.caller, {
      isPlain: lane.public?.includes(field) === true,
      isSettled: recordedPublic.has(field),
    });
  const added = [...values].flatMap(([field, { value }]) =>
    value.equals(fields.get(field)) ? [] : field,
  );
  const isAdded = new Set(added);
  const changes = new Map(
    [...values]
      .filter(([field]) => isAdded.has(field) || isUnrecorded(field))
      .map(([field, { value }]) => [field, value]),
  );
  const replaced = differing.map(([, { name }]) => name);
  return { plan, base, changes, added, replaced, waits, overrides };
}

async function readBack(call: Call, { lane, values }: LanePlan): Promise<void> {
  const { fields } = await call.stores.current(lane);
  const wrong = [...values].find(([field, { value }]) => !value.equals(fields.get(field)));
  if (wrong)
    throw new WardenError(
      "unexpected",
      `${wrong[1].name} did not read back from ${lane.id} as it was written; no file has changed`,
      `see \`warden history ${lane.id}\`, then try again`,
    );
}

async function addToCatalog(
  call: Call,
  done: readonly StoredLane[],
  { mode }: Storing,
): Promise<void> {
  // A variable whose value waits for review would break a lane that works, and so would extending a draft.
  const hasDrafts = done.some(({ waits }) => waits);
  const edits = done.filter(
    ({ plan, written }) => plan.entry ?? (plan.more && !written?.proposal && !hasDrafts),
  );
  if (edits.length === 0) return;
  await call.editCatalog((catalog) => {
    const latest = new Map(catalog.lanes.map((lane) => [lane.id, lane]));
    const add: YamlMapping[] = [];
    const change = new Map<string, YamlMapping>();
    for (const { plan, waits } of edits) {
      const { lane, entry, more = { env: lane.env, public: lane.public } } = plan;
      const there = latest.get(lane.id);
      const added = Object.keys(more.env ?? {});
      const optional = optionalFor({ ...signatureOf(call.caller), mode }, catalog, lane, added);
      if (entry && !there)
        add.push({ ...entry, ...optional, ...(waits && draftKeys(call, { reason: waits })) });
      else {
        const same = requireSame(lane, there && isServed(there) ? there : undefined);
        change.set(lane.id, keysWith(same, { ...more, ...optional }));
      }
    }
    return { add, change };
  });
  for (const { plan, waits } of edits)
    call.audit({ event: "catalog", mode, outcome: waits ? "queued" : "ok", lane: plan.lane.id });
}

function requireSame(planned: ServedLane, there: ServedLane | undefined): ServedLane {
  if (there && locate(there) === locate(planned)) return there;
  throw new WardenError(
    "conflict",
    `${planned.id} changed in the catalog in the meantime`,
    "try again",
  );
}
