import type { Socket } from "node:net";
import { hostsIn } from "../../model/hosts/hosts.js";
import type { NamedSecret } from "../../model/secret.js";
import { Dialer, unreachable } from "../../network/dial.js";
import { type BoundValue, ProxiedValue } from "../bound-value.js";
import type { Whereabouts } from "../group.js";
import { connectTo } from "./login.js";
import { commandVariables, isUrl, loginOfUrl, termsIn } from "./target.js";

/** Connects as the listener would, and hangs up before the login. Throws what a command would be told. */
export async function tryServers(
  bound: BoundValue,
  settings: readonly NamedSecret[],
  where: Whereabouts,
): Promise<void> {
  const proxied = new ProxiedValue(bound);
  const variables = commandVariables(where, settings);
  const named = hostsIn(bound.routes, "postgres").filter(({ name }) => !name.startsWith("*"));
  const logins = isUrl(proxied)
    ? [loginOfUrl(proxied, variables)]
    : named.map((host) => ({ host, terms: termsIn(variables) }));
  const sockets: Socket[] = [];
  const dialer = new Dialer(where.env, { hold: (socket) => sockets.push(socket) });
  try {
    for (const login of logins)
      await connectTo(login, dialer, where).catch((error: unknown) => {
        throw unreachable(login.host, error);
      });
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}
