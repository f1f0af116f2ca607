// The model filter as a step: it masks a request, and puts values back into the edits in its reply.
import { WardenError } from "../../model/errors.js";
import type { Step } from "../../network/forward.js";
import { type Header, headerIn, without } from "../../network/headers.js";
import type { HttpReply } from "../../network/messages.js";
import { maskBody, type Masks, readBody } from "./body.js";
import { withChangedBody } from "./frames.js";
import { ReplyEditor } from "./reply.js";
import type { RelayedCalls } from "./tool-calls.js";

const OF_BODY_AS_SENT = /^(?:content-length|content-encoding|accept-encoding)$/i;

/** A model's host also gets telemetry and the like, which is masked but not counted. */
const FOR_MODEL = /messages|responses|chat|completions|content|predict|invoke|converse/i;

export interface FilterParts {
  /** Is asked before each request, so that it can learn new values first. */
  maskerFor: (body: Buffer) => Promise<Masks>;
  /** Is told of each request for a model, once it is masked. */
  onMasked: (headers: readonly Header[]) => void;
  restore: (tool: string, input: string) => string;
  calls: RelayedCalls;
}

export function filterStep(parts: FilterParts): Step {
  return async (request, next) => {
    const plain = await readBody(request);
    const masker = await parts.maskerFor(plain);
    const body = plain.length > 0 ? maskBody(plain, request, masker) : undefined;
    const headers = without(request.headers, OF_BODY_AS_SENT);
    // The reply is read for its tool calls.
    headers.push(["accept-encoding", "identity"]);
    if (body && FOR_MODEL.test(request.path)) parts.onMasked(request.headers);

    const reply = await next({ ...request, path: maskPath(request.path, masker), headers, body });
    if (body) refuseRedirect(reply, request.authority);
    parts.calls.noteRequest(request.headers);
    return withChangedBody(reply, (chunks) => edited(chunks, parts));
  };
}

/** Gemini's `key` parameter stays, since it is the harness's own login. */
function maskPath(path: string, masker: Masks): string {
  const hide = (text: string): string =>
    masker.maskText(text).replace(/\[warden:masked [^\]]*\]/g, encodeURIComponent);
  // With a group in the pattern, `split` puts each match at an odd index.
  return path
    .split(/([?&]key=[^&]*)/)
    .map((part, at) => (at % 2 === 1 ? part : hide(part)))
    .join("");
}

function refuseRedirect({ status, headers }: HttpReply, host: string): void {
  if (status < 300 || status >= 400 || headerIn(headers, "location") === undefined) return;
  const cause = `${host} redirects the request, which would then bypass the filter`;
  throw new WardenError("refused", cause, "use the address that it redirects to as the base URL");
}

async function* edited(
  chunks: AsyncIterable<Buffer>,
  { restore, calls }: FilterParts,
): AsyncIterable<Buffer> {
  const editor = new ReplyEditor(restore, (call) => calls.add(call));
  const noteIds = calls.watchIds();
  for await (const chunk of chunks) {
    noteIds(chunk);
    yield editor.read(chunk);
  }
  yield editor.end();
}
