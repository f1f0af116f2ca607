import type { LanePlan } from "../../catalog/dotenv/plan.js";
import { editCatalog } from "../../catalog/edit.js";
import { isCopy } from "../../catalog/search/novelty.js";
import type { Context } from "../../context.js";
import { WardenError } from "../../model/errors.js";
import { marksOf } from "../../model/marks.js";
import type { Fields } from "../../model/secret.js";
import { locate } from "../../model/store.js";
import { withLock } from "../../os/lock.js";
import { decide } from "../../rules/access.js";
import { draftKeys, policyToWait, secretToWait } from "../lanes/admission.js";
import { checkNotLocked } from "../write/admit.js";
import { type CurrentSecret, readCurrent } from "../write/commit.js";
import { submitImport } from "../write/submit.js";

export interface Stored {
  plan: LanePlan;
  /** Fields that the store did not have. */
  added: string[];
  /** The id of the write, if it waits for a person. */
  proposal?: string;
  /** Why the new lane is a draft. */
  waits?: string;
}

/** Imports take turns, so that two of one file both succeed. */
export async function storeLanes(
  context: Context,
  plans: readonly LanePlan[],
  message: string,
): Promise<Stored[]> {
  const { file } = await context.catalog();
  return withLock(`${file}.import`, () => checkAndStore(context, plans, message));
}

/** Checks every lane, then stores and reads back each, then tells the catalog. */
async function checkAndStore(
  context: Context,
  plans: readonly LanePlan[],
  message: string,
): Promise<Stored[]> {
  const checked: Checked[] = [];
  for (const plan of plans) checked.push(await check(context, plan));
  const done: Stored[] = [];
  try {
    for (const { base, changes, ...stored } of checked) {
      const { lane } = stored.plan;
      const result =
        changes.size > 0 ? await submitImport(context, lane, { base, changes, message }) : undefined;
      const proposal = result?.proposal;
      if (proposal === undefined) await readBack(context, stored.plan);
      done.push({ ...stored, proposal });
    }
  } finally {
    await record(context, done);
  }
  return done;
}

type Checked = Stored & { base: CurrentSecret; changes: Fields };

async function check(context: Context, plan: LanePlan): Promise<Checked> {
  const { lane, values, entry } = plan;
  const waits = entry ? await policyToWait(context, lane) : undefined;
  // Comparing values tells an agent whether a guess is right, so it takes the right to use the lane.
  const refusal = decide(
    context.caller,
    { ...lane, status: context.caller.kind === "agent" ? lane.status : undefined },
    { mode: "fingerprint" },
  );
  if (refusal) {
    context.audit({ event: "refusal", mode: "import", outcome: refusal.code, lane: lane.id });
    throw refusal;
  }
  if (plan.more && context.caller.kind === "agent") await checkNotLocked(context, lane);
  const obstacle = entry && (await secretToWait(context, lane));
  if (obstacle)
    throw new WardenError(
      "guard",
      `an agent cannot import into ${locate(lane)}: ${obstacle}`,
      "ask a person to run this import",
    );

  const base = await readCurrent(await context.store(), lane);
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
    context.caller.kind === "person" && lane.public?.includes(field) === true && !recordedPublic.has(field);
  const changes = new Map(
    [...values]
      .filter(([field]) => !fields.has(field) || isUnrecorded(field))
      .map(([field, { value }]) => [field, value]),
  );
  return {
    plan,
    base,
    changes,
    added: [...values.keys()].filter((field) => !fields.has(field)),
    waits,
  };
}

async function readBack(context: Context, { lane, values }: LanePlan): Promise<void> {
  const { fields } = await readCurrent(await context.store(), lane);
  const wrong = [...values].find(([field, { value }]) => !value.equals(fields.get(field)));
  if (wrong)
    throw new WardenError(
      "unexpected",
      `${wrong[1].name} did not read back from ${lane.id} as it was written; the file is unchanged`,
      `see \`warden history ${lane.id}\`, then import again`,
    );
}

async function record(context: Context, done: readonly Stored[]): Promise<void> {
  // A variable whose value still waits for review would break the lane.
  const edits = done.filter(({ plan, proposal }) => plan.entry ?? (plan.more && proposal === undefined));
  if (edits.length === 0) return;
  await editCatalog(context, ({ lanes }) => {
    const latest = new Map(lanes.map((lane) => [lane.id, lane]));
    const pending = edits.filter(({ plan: { lane, entry, more } }) => {
      const there = latest.get(lane.id);
      if (there && isCopy(lane, there) && (entry || !more?.public.length)) return false;
      if (Boolean(there) !== Boolean(entry)) return true;
      throw new WardenError(
        "conflict",
        `${lane.id} changed in the catalog during the import`,
        "import again",
      );
    });
    return {
      add: pending.flatMap(({ plan: { entry }, waits }) =>
        entry ? [{ ...entry, ...(waits && draftKeys(context, { reason: waits })) }] : [],
      ),
      extend: new Map(
        pending.flatMap(({ plan: { lane, more } }) => (more ? [[lane.id, more] as const] : [])),
      ),
    };
  });
  for (const { plan, waits } of edits)
    context.audit({ event: "catalog", mode: "import", outcome: waits ? "queued" : "ok", lane: plan.lane.id });
}
