import { chooseField, selectLanes } from "../../catalog/select.js";
import { REMOVED } from "../../model/marker.js";
import { withPlainWordsOnly } from "../../detect/prose.js";
import { secretFieldsOf, type ServedLane } from "../../model/catalog/catalog.js";
import { explain, WardenError } from "../../model/errors.js";
import {
  CLEARED,
  type Exposure,
  markChanges,
  type Marked,
  verdictOn,
} from "../../model/history/exposure.js";
import { annotationText, applyChanges } from "../../model/marks.js";
import { locate, PROPOSALS_MOUNT } from "../../model/store.js";
import { shellWord } from "../../text/text.js";
import { objectUnlessPerson } from "../../rules/caller.js";
import { messageHolds } from "../../rules/guards.js";
import { keepMark, keepVerdict, KeptMarks } from "../../stores/proposals/marks.js";
import { withoutRecords } from "../../stores/proposals/records.js";
import type { Call } from "../call.js";
import { notifyOperator } from "../notify.js";
import { readMetadata } from "../recover/history.js";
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
  const by = annotationText(call.caller.id, 128);
  const why = await safeMessage(call, lanes, mark.message);
  for (const lane of lanes) {
    const fields = mark.fields?.map((field) => chooseField(lane, field)) ?? secretFieldsOf(lane);
    const metadata = await readMetadata(call, lane);
    const { version = metadata.currentVersion } = mark;
    if (version > metadata.currentVersion) {
      const hint = `its newest is ${metadata.currentVersion}`;
      throw new WardenError("missing", `${locate(lane)} has no version ${version}`, hint);
    }
    const changes = markChanges(metadata, { version, fields }, by, why);
    await (await call.sourceOf(lane)).annotate(lane, changes);
    await keepMarks(call, lane, [{ version, fields }], {
      ...metadata,
      annotations: applyChanges(metadata.annotations, changes),
    });
    call.audit({ event: "taint", mode: "mark", outcome: "ok", lane: lane.id, version });
    await notifyOperator(call, {
      event: "taint",
      mode: "mark",
      lane: lane.id,
      version,
      message: why || undefined,
    });
  }
}

/** Puts marks that were just made on warden's own mount too. `marked` is the secret with them. */
export async function keepMarks(
  call: Call,
  lane: ServedLane,
  exposures: Exposure[],
  marked: Marked,
): Promise<void> {
  const store = await call.sourceOf(lane);
  const at = marked.annotations.exposed_at ?? "";
  const keep = async (): Promise<void> => {
    const goneIn = verdictOn(marked) === "gone" ? marked.currentVersion : undefined;
    for (const exposure of exposures) await keepMark(store, lane, { ...exposure, at, goneIn });
    await keepVerdict(store, lane, marked);
  };
  await keep()
    .catch(withoutRecords)
    .catch((error: unknown) =>
      call.note(`warning: the mark is only in the secret's metadata: ${explain(error).message}`),
    );
}

/** A mark is never refused, so what could be a value is taken out of its message. */
async function safeMessage(
  call: Call,
  lanes: readonly ServedLane[],
  message = "",
): Promise<string> {
  const given = annotationText(message, 512);
  const safe =
    given && (await repeatsLocalValue(call, lanes, given)) ? REMOVED : withPlainWordsOnly(given);
  if (safe !== given)
    call.note(
      `the message is kept as "${safe}", without what could be a secret`,
      "treat a value that was typed in a command as exposed",
    );
  return annotationText(safe, 512);
}

/** Marking reads nothing from a server. The local store has opened its values along with its metadata. */
async function repeatsLocalValue(
  call: Call,
  lanes: readonly ServedLane[],
  text: string,
): Promise<boolean> {
  const plain = withPlainWordsOnly(text);
  for (const lane of lanes) {
    const store = await call.sourceOf(lane);
    if (store.kind !== "local") continue;
    const { versions } = await readMetadata(call, lane);
    for (const { version } of versions.filter(({ state }) => state === "readable"))
      if (messageHolds(plain, lane, (await store.read(lane, { version })).fields)) return true;
  }
  return false;
}

export async function clearMark(call: Call, { lanes }: { lanes: string[] }): Promise<void> {
  for (const lane of await selectLanes(await call.catalog(), lanes)) {
    const event = { mode: "clear", lane: lane.id };
    call.enforce(
      objectUnlessPerson(call.caller, "clear taint", `warden taint ${shellWord(lane.id)} --clear`),
      event,
    );
    const store = await call.sourceOf(lane);
    const marks = await KeptMarks.list(store, { fresh: true });
    await marks.clear(lane);
    await store.annotate(lane, CLEARED);
    if (!marks.isVisible)
      call.note(`this token may not see ${PROPOSALS_MOUNT}, so any mark of ${lane.id} there stays`);
    call.audit({ event: "taint", outcome: "ok", ...event });
    await keepInTrail(call, { event: "taint", outcome: "ok", ...event });
  }
}
