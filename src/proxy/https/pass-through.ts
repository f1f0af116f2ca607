// Requests that name their whole URL, for a host that is not bound or over plain HTTP. They get no value.
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { agentFor } from "../../network/agent.js";
import type { Dialer } from "../../network/dial.js";
import { standardProxyFor } from "../../network/proxy.js";
import type { Env } from "../../os/folders.js";
import { fromRaw, toRaw, without } from "./messages.js";

const OF_PROXY = /^(?:connection|keep-alive|proxy-.*|expect)$/i;

export async function passThrough(
  url: URL,
  [message, response]: [IncomingMessage, ServerResponse],
  env: Env,
  dialer: Dialer,
): Promise<void> {
  const agent = await agentFor(url, standardProxyFor(url, env));
  const secure = url.protocol === "https:" && {
    secureContext: dialer.roots(),
    rejectUnauthorized: true,
    defaultPort: 443,
  };
  const headers = Object.fromEntries(
    Object.entries(message.headers).filter(([name]) => !OF_PROXY.test(name)),
  );
  const send = secure ? process.getBuiltinModule("node:https").request : http.request;
  const sent = send(url, { agent, method: message.method, headers, ...secure });
  response.once("close", () => sent.destroy()).once("close", () => agent.destroy());
  const reply = await new Promise<IncomingMessage>((resolve, reject) =>
    message.pipe(sent).on("response", resolve).on("error", reject).on("close", reject),
  );
  response.writeHead(reply.statusCode ?? 502, toRaw(without(fromRaw(reply.rawHeaders), OF_PROXY)));
  await pipeline(reply, response);
}
