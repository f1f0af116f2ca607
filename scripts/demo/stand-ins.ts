// What stands in for the outside world in the demo. The servers listen on loopback only.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Authority } from "../../src/proxy/https/authority.js";

/** A harness whose tool reads `.env`, and which sends the result to its model. It prints the model's answer. */
export const HARNESS = `#!/usr/bin/env node
const content = require("node:fs").readFileSync(".env", "utf8");
const body = JSON.stringify({ messages: [{ role: "user", content }] });
fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", headers: { "content-type": "application/json" }, body })
  .then((reply) => reply.json()).then(({ content }) => console.log(content[0].text));`;

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return (server.address() as AddressInfo).port;
}

/** A model that repeats what it was sent. Returns its port. */
export function startModel(): Promise<number> {
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const [message] = (JSON.parse(body) as { messages: { content: string }[] }).messages;
      const content = [
        { type: "text", text: `The model received: ${message?.content.trim() ?? ""}` },
      ];
      response
        .writeHead(200, { "content-type": "application/json", connection: "close" })
        .end(JSON.stringify({ content }));
    });
  });
  return listen(server);
}

/** An API that says whether it was given `token`. `root` is the certificate to trust it by. */
export async function startApi(token: string): Promise<{ port: number; root: string }> {
  const authority = new Authority(["localhost"]);
  const server = createTlsServer(authority.issue("localhost"), ({ headers }, response) => {
    const isReal = headers.authorization === `Bearer ${token}`;
    response
      .setHeader("connection", "close")
      .end(`The server received ${isReal ? "the real token" : "something else"}.`);
  });
  return { port: await listen(server), root: authority.certificate };
}
