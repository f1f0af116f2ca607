// For an agent that has no hook. Nothing else could keep its tools from writing a marker over a value.
import { MARKER_PREFIX } from "../../model/marker.js";
import type { Step } from "../../network/forward.js";
import { withChangedBody } from "./frames.js";
import { type ModelCall, ReplyEditor } from "./reply.js";

const ONLY_READS = /^(read|view|grep|search|find|glob|ls|list)/i;

const CAUSE = "the model put a marker in a tool call, where it could replace the real value";
const HINT = "tell it to leave lines with [warden:masked …] as they are";

/** It goes before the filter's step, so it sees a reply after its edits have got their values back. */
export function stopMarkers(refusals: Map<string, number>): Step {
  async function* untilMarker(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    const calls: ModelCall[] = [];
    const reader = new ReplyEditor(
      (_, input) => input,
      (call) => calls.push(call),
    );
    const hasMarker = ({ name, input }: ModelCall): boolean =>
      input.includes(MARKER_PREFIX) && !ONLY_READS.test(name);
    let ready: Buffer;
    for await (const chunk of chunks) {
      ready = reader.read(chunk);
      if (calls.some(hasMarker)) break;
      yield ready;
    }
    ready = reader.end();
    if (!calls.some(hasMarker)) {
      yield ready;
      return;
    }
    refusals.set(CAUSE, (refusals.get(CAUSE) ?? 0) + 1);
    // Providers' libraries show this event as an error, and run no call of that reply.
    const error = { type: "invalid_request_error", message: `warden: ${CAUSE}; ${HINT}` };
    yield Buffer.from(`event: error\ndata: ${JSON.stringify({ type: "error", error })}\n\n`);
  }
  return async (request, next) => withChangedBody(await next(request), untilMarker);
}
