import { chooseField, selectLanes } from "../../catalog/select.js";
import { withPlainWordsOnly } from "../../detect/prose.js";
import { isShared, secretFieldsOf, type ServedLane } from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import type { Exposure, Replacement, Taint } from "../../model/history/exposure.js";
import { REMOVED } from "../../model/marker.js";
import type { History } from "../../model/remembered.js";
import { hasVersions, noVersions } from "../../model/source.js";
import { locate, PROPOSALS_MOUNT } from "../../model/store.js";
import { messageHolds } from "../../rules/guards.js";
import { oneLine } from "../../text/one-line.js";
import { shellWord } from "../../text/text.js";
import type { Call } from "../call.js";
import { notifyOperator } from "../notify.js";
import { readHistory } from "../recover/history.js";
import { keepInTrail } from "../trail.js";

interface Mark {
  lanes: string[];
  /** The current one, unless told. */
  version?: number;
  /** All that are secret, unless told. */
  fields?: string[];
  message?: string;
}

export async function markExposed(call: Call, mark: Mark): Promise<void> {
  const lanes = await selectLanes(await call.catalog(), mark.lanes);

  const why = await safeMessage(call, lanes, mark.message);
  for (const lane of lanes) {
    const fields = mark.fields?.map((field) => chooseField(lane, field)) ?? secretFieldsOf(lane);
    const history = await readHistory(call, lane);
    const { version = history.currentVersion } = mark;
    if (version > history.currentVersion) {
      const hint = `its newest is ${history.currentVersion}`;
      throw new WardenError("missing", `${locate(lane)} has no version ${version}`, hint);
    }
    await markLane(call, lane, history, { exposures: [{ version, fields }], message: why });
  }
}

/** `exposures` go from the oldest to the newest. They are marked in one write, with one notice. */
export async function markLane(
  call: Call,
  lane: ServedLane,
  history: History,
  { exposures, message }: { exposures: Exposure[]; message: string },
  compare?: (taint: Taint) => Promise<Replacement | undefined>,
): Promise<void> {
  const ledger = await call.stores.ledgerOf(lane);
  const mark = { exposures, message, by: oneLine(call.caller.id, 128) };
  const onUnrecorded = call.warnThat("the mark is only in the secret's metadata");
  await ledger.mark(lane, history, mark, compare, onUnrecorded);
  const event = { event: "taint", mode: "mark", lane: lane.id } as const;
  for (const { version } of exposures) call.audit({ ...event, outcome: "ok", version });
  const version = exposures.at(-1)?.version;
  await notifyOperator(call, { ...event, version, message: message || undefined });
}

/** A mark is never refused, so what could be a value is taken out of its message. */
async function safeMessage(
  call: Call,
  lanes: readonly ServedLane[],
  message = "",
): Promise<string> {
  const given = oneLine(message, 512);
  const safe =
    given && (await repeatsLocalValue(call, lanes, given)) ? REMOVED : withPlainWordsOnly(given);
  if (safe !== given)
    call.note(
      `the message is kept as "${safe}", without what could be a secret`,
      "treat a value that was typed in a command as exposed",
    );
  return oneLine(safe, 512);
}

/** Marking reads nothing from a server. The local store has opened its values along with its metadata. */
async function repeatsLocalValue(
  call: Call,
  lanes: readonly ServedLane[],
  text: string,
): Promise<boolean> {
  const plain = withPlainWordsOnly(text);
  for (const lane of lanes) {
    if (isShared(await call.catalog(), lane)) continue;
    const source = await call.stores.sourceOf(lane);
    const { versions } = await readHistory(call, lane);
    for (const { version } of versions.filter(({ state }) => state === "readable"))
      if (messageHolds(plain, lane, (await source.read({ version })).fields)) return true;
  }
  return false;
}

export async function clearMark(call: Call, { lanes }: { lanes: string[] }): Promise<void> {
  for (const lane of await selectLanes(await call.catalog(), lanes)) {
    const event = { mode: "clear", lane: lane.id };
    call.requirePerson("clear taint", `warden taint ${shellWord(lane.id)} --clear`, event);
    if (!hasVersions(lane)) throw noVersions(lane);
    const ledger = await call.stores.ledgerOf(lane);
    if (!(await ledger.clearTaint(lane)))
      call.note(`this token may not see ${PROPOSALS_MOUNT}, so any mark of ${lane.id} there stays`);
    call.audit({ event: "taint", outcome: "ok", ...event });
    await keepInTrail(call, { event: "taint", outcome: "ok", ...event });
  }
}
