import { selectLanes } from "../../catalog/select.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import { hasCode } from "../../model/errors.js";
import { describeTaint, type TaintReport } from "../../model/history/taint.js";
import type { History } from "../../model/remembered.js";
import { isLeased } from "../../model/source.js";
import { BadToken } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { objectToMetadata } from "../../rules/session.js";
import type { Call } from "../call.js";

/** The named lanes, or every lane that stores something: each use of a dynamic one gets its own credential. */
export async function taint(call: Call, request: { lanes: string[] }): Promise<TaintReport[]> {
  const lanes = await selectLanes(await call.catalog(), request.lanes);
  for (const lane of request.lanes.length > 0 ? lanes : [])
    call.enforce(objectToMetadata(call.caller, lane), { mode: "metadata", lane: lane.id });
  return reportTaint(
    call,
    lanes.filter((lane) => request.lanes.length > 0 || !isLeased(lane)),
    // A report on named lanes may follow a mark, which has to show.
    request.lanes.length > 0,
  );
}

/** Reads no value. */
export async function reportTaint(
  call: Call,
  lanes: readonly ServedLane[],
  fresh = false,
): Promise<TaintReport[]> {
  const open = lanes.filter((lane) => !objectToMetadata(call.caller, lane));

  return mapConcurrently(open, async (lane) => {
    try {
      const history = await call.stores.history(lane, { fresh, oneOf: open.length });
      return describeTaint(lane, history && (await withSafeMessage(call, history)));
    } catch (error) {
      // Trouble with the server or the token is no fact about one lane.
      if (error instanceof BadToken || !hasCode(error, "denied", "missing", "usage", "catalog"))
        throw error;
      return { ...describeTaint(lane, undefined), state: "unknown", detail: error.message };
    }
  });
}

async function withSafeMessage({ caller }: Call, history: History): Promise<History> {
  const { taint } = history;
  if (!taint.message) return history;
  const { markMessageFor } = await import("../../rules/marks.js");
  return { ...history, taint: { ...taint, message: markMessageFor(caller, taint.message) } };
}
