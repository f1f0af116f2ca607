import { chooseField, selectLanes } from "../../catalog/select.js";
import { secretFieldsOf } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { CLEARED, markChanges } from "../../model/exposure.js";
import { annotationText } from "../../model/marks.js";
import { locate } from "../../model/store.js";
import { shellWord } from "../../model/text.js";
import { objectUnlessPerson } from "../../rules/caller.js";
import type { Call } from "../call.js";
import { notifyOperator } from "../notify.js";
import { readMetadata } from "../recover/history.js";

interface Mark {
  lanes: string[];
  /** The current one, unless told. */
  version?: number;
  /** All that are secret, unless told. */
  fields?: string[];
  message?: string;
}

export async function markExposed(call: Call, mark: Mark): Promise<void> {
  const [by, why] = [annotationText(call.caller.id, 128), annotationText(mark.message ?? "", 512)];
  for (const lane of await selectLanes(await call.catalog(), mark.lanes)) {
    const fields = mark.fields?.map((field) => chooseField(lane, field)) ?? secretFieldsOf(lane);
    const metadata = await readMetadata(call, lane);
    const { version = metadata.currentVersion } = mark;
    if (version > metadata.currentVersion) {
      const hint = `its newest is ${metadata.currentVersion}`;
      throw new WardenError("missing", `${locate(lane)} has no version ${version}`, hint);
    }
    await (await call.store()).annotate(lane, markChanges(metadata, { version, fields }, by, why));
    call.audit({ event: "taint", mode: "mark", outcome: "ok", lane: lane.id, version });
    await notifyOperator(call, { event: "taint", lane: lane.id, version, message: why || undefined });
  }
}

export async function clearMark(call: Call, { lanes }: { lanes: string[] }): Promise<void> {
  for (const lane of await selectLanes(await call.catalog(), lanes)) {
    const event = { mode: "clear", lane: lane.id };
    call.enforce(
      objectUnlessPerson(call.caller, "clear taint", `warden taint ${shellWord(lane.id)} --clear`),
      event,
    );
    await (await call.store()).annotate(lane, CLEARED);
    call.audit({ event: "taint", outcome: "ok", ...event });
  }
}
