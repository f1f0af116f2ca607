// The step that keeps a bound value out of every part of a reply.
import { canDecode, codingsIn, decode } from "../../network/decode.js";
import type { Step } from "../../network/forward.js";
import { type Header, headerIn, without } from "../../network/headers.js";
import { HttpRefusal, type HttpReply } from "../../network/messages.js";
import type { ReplyMasking } from "../reply-masking.js";
import { MaskedBody } from "./mask-body.js";

const OFFERS_COMPRESSION = /^(?:(?:grpc-)?accept-encoding|sec-websocket-extensions)$/i;
const OF_PACKED_BODY = /^content-(?:encoding|length|md5|digest)$/i;
/** The most that RFC 9659 allows. It bounds the memory that each reply takes. */
const ZSTD_WINDOW = 8 * 1024 * 1024;

/** Replies whose Content-Encoding is part of the user's stored data, and must stay as it is. */
export const storedObjects = new WeakSet<HttpReply>();

export function maskReplies(masking: ReplyMasking): Step {
  return async (request, next) => {
    const headers = without(request.headers, OFFERS_COMPRESSION);
    headers.push(["Accept-Encoding", "identity"]);
    const reply = unpacked(await next({ ...request, headers }));
    const { statusText, upgraded } = reply;
    const body = upgraded
      ? (await import("./websocket.js")).maskedFrames(upgraded, masking)
      : reply.body && new MaskedBody(reply.body, reply.headers, masking);
    return {
      ...reply,
      statusText: masking.areClean([statusText]) ? statusText : masking.maskText(statusText),
      // Alt-Svc would lead the client round the proxy.
      headers: maskHeaders(without(reply.headers, /^alt-svc$/i), masking),
      body,
      trailers: () => maskHeaders(reply.trailers(), masking),
    };
  };
}

/** A header whose name shows a value is dropped. */
function maskHeaders(headers: readonly Header[], masking: ReplyMasking): readonly Header[] {
  if (masking.areClean(headers.map(([name, value]) => `${name}: ${value}`))) return headers;
  return headers
    .filter(([name]) => masking.maskText(name) === name)
    .map(([name, value]) => [name, masking.maskText(`${name}: ${value}`).slice(name.length + 2)]);
}

/** Some hosts compress a reply although warden asked them not to. */
function unpacked(reply: HttpReply): HttpReply {
  const { status, headers, body } = reply;
  if (!body || reply.upgraded) return reply;
  if (codingsIn(headerIn(headers, "grpc-encoding")).length > 0) throw unreadable();
  const content = storedObjects.has(reply) ? undefined : headerIn(headers, "content-encoding");
  const codings = codingsIn(content, headerIn(headers, "transfer-encoding"));
  if (codings.length === 0 || headerIn(headers, "content-length") === "0") return reply;
  const isPartOfPacked = status === 206 && codingsIn(content).length > 0;
  if (isPartOfPacked || !canDecode(codings)) throw unreadable();
  return {
    ...reply,
    headers: without(headers, OF_PACKED_BODY),
    body: decode(body, codings, ZSTD_WINDOW),
  };
}

function unreadable(): HttpRefusal {
  const cause = "the reply has an encoding that warden cannot read, and so cannot mask";
  return new HttpRefusal(502, cause);
}
