import { notifyOperator } from "../../audit/notify.js";
import { requirePerson } from "../../boundary/person-only.js";
import type { Context } from "../../context.js";
import { secretFieldsOf, type ServedLane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { CLEARED, markChanges } from "../../model/exposure.js";
import { annotationText } from "../../model/marks.js";
import { locate, MissingSecret } from "../../model/store.js";
import { shellWord } from "../../model/text.js";

interface Mark {
  /** The current one, unless told. */
  version?: number;
  /** All that are secret, unless told. */
  fields?: readonly string[];
  message?: string;
}

export async function markExposed(context: Context, lane: ServedLane, mark: Mark): Promise<void> {
  const store = await context.store();
  const metadata = await store.metadata(lane);
  if (!metadata?.currentVersion) throw new MissingSecret(lane).forLane(shellWord(lane.id));
  const { version = metadata.currentVersion, fields = secretFieldsOf(lane), message = "" } = mark;
  if (version > metadata.currentVersion) {
    throw new WardenError(
      "missing",
      `${locate(lane)} has no version ${version}`,
      `its newest is ${metadata.currentVersion}`,
    );
  }
  const [by, why] = [annotationText(context.caller.id, 128), annotationText(message, 512)];
  await store.annotate(lane, markChanges(metadata, { version, fields: [...fields] }, by, why));
  context.audit({ event: "taint", mode: "mark", outcome: "ok", lane: lane.id, version });
  await notifyOperator(context, { event: "taint", lane: lane.id, version, message: why || undefined });
}

export async function clearMark(context: Context, lane: ServedLane): Promise<void> {
  requirePerson(context, "clear taint", `warden taint ${shellWord(lane.id)} --clear`, {
    mode: "clear",
    lane: lane.id,
  });
  await (await context.store()).annotate(lane, CLEARED);
  context.audit({ event: "taint", mode: "clear", outcome: "ok", lane: lane.id });
}
