import type { LanePlan } from "../../catalog/dotenv/plan.js";
import { isCopy } from "../../catalog/search/novelty.js";
import type { CurrentSecret } from "../../model/change.js";
import { WardenError } from "../../model/errors.js";
import { marksOf } from "../../model/marks.js";
import type { Fields } from "../../model/secret.js";
import { mayWiden } from "../../rules/caller.js";
import { checkImportTarget, objectToImport } from "../../rules/new-lanes.js";
import { checkNotLocked } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { draftKeys, policyToWait, secretToWait } from "../lanes/admission.js";
import { admitWrite, withFailureAudit } from "../write/admit.js";
import { readCurrent } from "../write/commit.js";
import { performWrite, type Written } from "../write/submit.js";

export interface StoredLane {
  plan: LanePlan;
  /** Fields that the store did not have. */
  added: string[];
  /** The id of the write, if it waits for a person. */
  proposal?: string;
  /** Why the new lane is a draft. */
  waits?: string;
}

/** Checks every lane, then stores and reads back each, then tells the catalog. */
export async function storeLanes(call: Call, plans: LanePlan[], message: string): Promise<StoredLane[]> {
  const checked: Checked[] = [];
  for (const plan of plans) checked.push(await checkPlan(call, plan));
  const done: StoredLane[] = [];
  try {
    for (const { base, changes, ...stored } of checked) {
      const { lane } = stored.plan;
      const intent = { lane, action: "put", mode: "import", message, unverified: true } as const;
      // Against the `base` that was compared, so that a field which has changed since is a conflict.
      const write = async (): Promise<Written> => {
        await admitWrite(call, intent);
        return performWrite(call, intent, base, { action: "put", changes });
      };
      const { proposal } = changes.size > 0 ? await withFailureAudit(call, intent, write) : {};
      if (proposal === undefined) await readBack(call, stored.plan);
      done.push({ ...stored, proposal });
    }
  } finally {
    await addToCatalog(call, done);
  }
  return done;
}

type Checked = StoredLane & { base: CurrentSecret; changes: Fields };

async function checkPlan(call: Call, plan: LanePlan): Promise<Checked> {
  const { lane, values, entry } = plan;
  const waits = entry ? await policyToWait(call, lane) : undefined;
  call.enforce(objectToImport(call.caller, lane), { mode: "import", lane: lane.id });
  if (plan.more) checkNotLocked(call.caller, await call.catalog(), lane);
  if (entry) checkImportTarget(lane, await secretToWait(call, lane));

  const base = await readCurrent(await call.store(), lane);
  const { fields, annotations } = base;
  const differing = [...values].filter(([field, { value }]) => fields.get(field)?.equals(value) === false);
  if (differing.length > 0) {
    const names = differing.map(([, { name }]) => name).join(", ");
    throw new WardenError(
      "conflict",
      `${lane.id} already holds a different value for ${names}; nothing was imported`,
      "delete the stale line, import into another lane with --id, or replace the stored value:",
      [`warden put ${lane.id} --field ${differing[0]?.[0] ?? ""} --message TEXT`],
    );
  }
  const { recordedPublic } = marksOf(annotations);
  // A person's write is what records a field as public.
  const isUnrecorded = (field: string): boolean =>
    mayWiden(call.caller) && lane.public?.includes(field) === true && !recordedPublic.has(field);
  const changes = new Map(
    [...values]
      .filter(([field]) => !fields.has(field) || isUnrecorded(field))
      .map(([field, { value }]) => [field, value]),
  );
  return { plan, base, changes, added: [...values.keys()].filter((field) => !fields.has(field)), waits };
}

async function readBack(call: Call, { lane, values }: LanePlan): Promise<void> {
  const { fields } = await readCurrent(await call.store(), lane);
  const wrong = [...values].find(([field, { value }]) => !value.equals(fields.get(field)));
  if (wrong)
    throw new WardenError(
      "unexpected",
      `${wrong[1].name} did not read back from ${lane.id} as it was written; the file is unchanged`,
      `see \`warden history ${lane.id}\`, then import again`,
    );
}

async function addToCatalog(call: Call, done: readonly StoredLane[]): Promise<void> {
  // A variable whose value still waits for review would break the lane.
  const edits = done.filter(({ plan, proposal }) => plan.entry ?? (plan.more && proposal === undefined));
  if (edits.length === 0) return;
  await call.editCatalog(({ lanes }) => {
    const latest = new Map(lanes.map((lane) => [lane.id, lane]));
    const pending = edits.filter(({ plan: { lane, entry, more } }) => {
      const there = latest.get(lane.id);
      if (there && isCopy(lane, there) && (entry || !more?.public.length)) return false;
      if (Boolean(there) !== Boolean(entry)) return true;
      const hint = "import again";
      throw new WardenError("conflict", `${lane.id} changed in the catalog during the import`, hint);
    });
    return {
      add: pending.flatMap(({ plan: { entry }, waits }) =>
        entry ? [{ ...entry, ...(waits && draftKeys(call, { reason: waits })) }] : [],
      ),
      extend: new Map(
        pending.flatMap(({ plan: { lane, more } }) => (more ? [[lane.id, more] as const] : [])),
      ),
    };
  });
  for (const { plan, waits } of edits)
    call.audit({ event: "catalog", mode: "import", outcome: waits ? "queued" : "ok", lane: plan.lane.id });
}
