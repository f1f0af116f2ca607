// A high-risk value goes into a file only as one that the hook will guard.
import { checkRecording, recordSecretFile } from "../../audit/record-secret-file.js";
import { holdsRecorded, secretFiles } from "../../audit/secret-files.js";
import type { Delivery, Subject } from "../../model/delivery.js";
import { explain } from "../../model/errors.js";
import { objectToReplacing, objectToUnrecorded } from "../../rules/access.js";
import type { Call } from "../call.js";

type Out = Delivery & { mode: "out" };

/** Can run before the value is fetched. */
export function checkFile(call: Call, subject: Subject, { file, replaces }: Out): void {
  const { caller, folders } = call;
  const event = { mode: "out", lane: subject.id };
  let wardenWroteIt: boolean;
  try {
    checkRecording(folders);
    wardenWroteIt =
      !replaces ||
      secretFiles(folders).some(
        (record) =>
          record.file === file &&
          (record.size ?? replaces.bytes.length) === replaces.bytes.length &&
          holdsRecorded(folders, record, file, replaces),
      );
  } catch (error) {
    call.enforce(objectToUnrecorded(caller, subject, explain(error).message), event);
    return;
  }
  call.enforce(objectToReplacing(caller, subject, wardenWroteIt), event);
}

export async function recordFile(
  call: Call,
  subject: Subject,
  { file }: Out,
  text: string,
): Promise<void> {
  try {
    await recordSecretFile(call.folders, file, subject.invocation ? undefined : subject.id, text);
  } catch (error) {
    const { message } = explain(error);
    call.enforce(objectToUnrecorded(call.caller, subject, message), {
      mode: "out",
      lane: subject.id,
    });
    call.note(`warning: the hook may not guard ${file}: ${message}`);
  }
}
