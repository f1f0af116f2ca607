// Stands between the command and the agent, which would otherwise also take keys and load libraries for it.
import { connect, createServer, type Server, type Socket } from "node:net";
import { formatHost, hostsIn } from "../../model/hosts/hosts.js";
import type { ProxiedValue } from "../bound-value.js";
import { int32, readSized } from "../reader.js";
import type { ProxyGroup } from "../group.js";

const TYPES = { failure: 5, list: 11, sign: 13, signature: 14, extension: 27 };
/** By this the agent learns which host a connection is for. */
const SESSION_BIND = "session-bind@openssh.com";
const MAX_BYTES = 256 * 1024;

const firstString = (message: Buffer): Buffer => message.subarray(5, 5 + message.readUInt32BE(1));

function isAllowed(message: Buffer): boolean {
  const [type] = message;
  if (type === TYPES.extension) return firstString(message).toString() === SESSION_BIND;
  return type === TYPES.list || type === TYPES.sign;
}

/** `keys` are by public key, as `TYPE BASE64`. */
export function relayTo(
  agentSocket: string,
  keys: ReadonlyMap<string, ProxiedValue>,
  group: ProxyGroup,
): Server {
  const report = (request: Buffer, answer: Buffer): void => {
    const blob = ` ${firstString(request).toString("base64")}`;
    const [, proxied] = [...keys].find(([key]) => key.endsWith(blob)) ?? [];
    if (!proxied) return;
    const host = hostsIn(proxied.bound.routes, "ssh").map(formatHost).join(",");
    const outcome = answer[0] === TYPES.signature ? "ok" : "refused";
    group.report({ lane: proxied.lane, protocol: "ssh", host, method: "sign", outcome });
  };
  const serve = async (client: Socket, agent: Socket): Promise<void> => {
    for (;;) {
      const request = await readSized(client, MAX_BYTES);
      let answer: Buffer = Buffer.of(TYPES.failure);
      if (isAllowed(request)) {
        agent.write(Buffer.concat([int32(request.length), request]));
        answer = await readSized(agent, MAX_BYTES);
      }
      if (request[0] === TYPES.sign) report(request, answer);
      client.write(Buffer.concat([int32(answer.length), answer]));
    }
  };
  return createServer((client) => {
    const agent = group.hold(connect(agentSocket));
    serve(client, agent).catch(() => (client.destroy(), agent.destroy()));
  });
}
