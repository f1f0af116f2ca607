import { crc32 } from "node:zlib";
import { hasValidSignature } from "../../../support/aws-signature.js";
import { anthropic } from "./anthropic.js";
import { type Protocol, sendJson } from "./model.js";

const HEADERS = {
  ":event-type": "chunk",
  ":content-type": "application/json",
  ":message-type": "event",
};

const number = (value: number, bytes = 4) =>
  Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex");
const withChecksum = (bytes: Buffer) => Buffer.concat([bytes, number(crc32(bytes))]);

export function frameOf(json: string) {
  const headers = Buffer.concat(
    Object.entries(HEADERS).flatMap(([name, value]) => [
      number(name.length, 1),
      Buffer.from(name),
      number(7, 1),
      number(value.length, 2),
      Buffer.from(value),
    ]),
  );
  const payload = Buffer.from(
    JSON.stringify({ bytes: Buffer.from(json).toString("base64"), p: "abc" }),
  );
  const lengths = Buffer.concat([
    number(16 + headers.length + payload.length),
    number(headers.length),
  ]);
  return withChecksum(Buffer.concat([withChecksum(lengths), headers, payload]));
}

/** Anthropic's models on Bedrock. It takes only a signature by one of `logins`, or else the API key. */
export const bedrock =
  (logins: object, apiKey?: string): Protocol =>
  (request, response, next) => {
    const hasKey = request.headers.authorization === `Bearer ${apiKey}`;
    if (!hasKey && !hasValidSignature(request, logins))
      return sendJson(response, { message: "The signature does not match." }, 403);
    if (!request.url.endsWith("/invoke-with-response-stream"))
      return anthropic(request, response, next);
    const framing = {
      writeHead: () =>
        response.writeHead(200, { "content-type": "application/vnd.amazon.eventstream" }),
      write: (event: string) => response.write(frameOf(/^data: (.*)/m.exec(event)[1])),
      end: () => response.end(),
    };
    anthropic({ ...request, url: "/v1/messages" }, framing, next);
  };
