// Keeps the lanes of `.env.local` and `.env.MODE.local` off the server.
import type { LanePlan } from "../../catalog/lane-plan.js";
import {
  lanesOn,
  secretFieldsOf,
  type ServedLane,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { usageError, WardenError } from "../../model/errors.js";
import { locate, PERSONAL_MOUNT } from "../../model/store.js";
import { commandToBringHome, isStrayed } from "../../rules/personal.js";
import type { Call } from "../call.js";
import { markExposed } from "../exposure/mark.js";
import { commitChange } from "../write/commit.js";
import { authorship } from "../write/submit.js";

const atHome = (lane: ServedLane): ServedLane => ({ ...lane, mount: PERSONAL_MOUNT });

/** Points a personal lane at the local store, if it is new or has nothing on the server yet. */
export async function placePersonal(call: Call, plans: readonly LanePlan[]): Promise<LanePlan[]> {
  const placed: LanePlan[] = [];
  for (const plan of plans) {
    const { lane, entry, values } = plan;
    const isEmpty = async (): Promise<boolean> =>
      (await call.stores.current(lane)).fields.size === 0;
    const moves =
      isStrayed(await call.catalog(), lane) &&
      (entry !== undefined || (values.size > 0 && (await isEmpty())));
    if (!moves) {
      placed.push(plan);
      continue;
    }
    if (!entry) await moveInCatalog(call, lane);
    placed.push({
      ...plan,
      lane: atHome(lane),
      entry: entry && { ...entry, mount: PERSONAL_MOUNT },
    });
  }
  return placed;
}

/** Returns the variables that moved. They are safe in the local store before the server loses them. */
export async function bringHome(call: Call, request: { lane: string }): Promise<string[]> {
  const lane = await call.lane(request.lane);
  const mode = "bring-home";
  call.requirePerson("move a lane", commandToBringHome(lane), { mode });
  const catalog = await call.catalog();
  const others = lanesOn(catalog, lane).filter(({ id }) => id !== lane.id);
  if (!isStrayed(catalog, lane))
    throw usageError(
      `${lane.id} is not a .env.local lane on a server`,
      "`warden check` names those that are",
    );
  if (others.length > 0)
    throw new WardenError(
      "conflict",
      `another lane is on ${locate(lane)} too`,
      "give it a path of its own first",
    );

  const current = await call.stores.current(lane);
  const { fields } = current;
  const home = atHome(lane);
  if (fields.size > 0) {
    const author = await authorship(call, {
      lane,
      action: "put",
      mode,
      message: "brought home from the server",
    });
    const base = await call.stores.current(home);
    const version = await commitChange(
      call,
      home,
      base,
      { action: "put", changes: fields },
      author,
    );
    call.audit({ event: "write", mode, outcome: "ok", lane: lane.id, version });
  }
  await moveInCatalog(call, lane);
  if (fields.size > 0 && current.taint.state === "tainted")
    await markExposed(call, { lanes: [lane.id], message: current.taint.message });
  await deleteFromServer(call, lane).catch(call.warnThat(`the server still has ${locate(lane)}`));
  const variables = variablesOf(lane).flatMap(([name, field]) => (fields.has(field) ? name : []));
  const advice =
    secretFieldsOf(lane).length > 0 ? ". Others could read them, so consider replacing them" : "";
  call.note(
    `now in your own store: ${variables.join(", ") || "no value"}${advice}. Commit the catalog`,
  );
  return variables;
}

async function moveInCatalog(call: Call, lane: ServedLane): Promise<void> {
  await call.editLane(lane, () => ({ mount: PERSONAL_MOUNT }));
  call.audit({ event: "catalog", mode: "bring-home", outcome: "ok", lane: lane.id });
}

/** Softly, since an earlier version may be a teammate's only copy. */
async function deleteFromServer(call: Call, lane: ServedLane): Promise<void> {
  const onServer = await call.stores.versionsOf(lane);
  const { versions = [] } = (await onServer.list({ fresh: true })) ?? {};
  for (const { version, state } of versions)
    if (state === "readable") await onServer.softDelete(version);
}
