// What the process that starts the command does about its proxies, which may run in a session's parent.
import { once } from "node:events";
import { connect } from "node:net";
import type { Host } from "../model/hosts.js";
import { type NamedSecret, Secret } from "../model/secret.js";
import { mayExempt, proxyExceptions } from "../network/proxy.js";
import type { Env } from "../os/folders.js";
import { blockedBySandbox } from "./sandbox.js";

export interface ProxyGrant {
  variables: NamedSecret[];
  /** Ports on loopback, and paths of sockets. */
  endpoints: (number | string)[];
  /** `preload` is the file that leads Node programs to the proxy. */
  https?: { hosts: Host[]; preload: string };
}

/** Returns the variables to add for the command. */
export async function reachProxies(
  grant: ProxyGrant,
  inherited: Env,
  isInSession: boolean,
): Promise<NamedSecret[]> {
  if (isInSession) await checkReachable(grant);
  return proxyVariables(grant, inherited);
}

/** A harness's sandbox may lie between a command and the parent. */
async function checkReachable({ endpoints }: ProxyGrant): Promise<void> {
  for (const endpoint of endpoints) {
    const isPort = typeof endpoint === "number";
    const socket = isPort ? connect(endpoint, "127.0.0.1") : connect(endpoint);
    await once(socket, "connect").catch((error: unknown) => {
      throw blockedBySandbox(
        "the session's proxy cannot be reached from here",
        error,
        isPort ? "port" : "socket",
      );
    });
    socket.destroy();
  }
}

/** The proxies' own variables, and those of the caller that have to change. */
function proxyVariables({ variables, https }: ProxyGrant, inherited: Env): NamedSecret[] {
  if (!https) return variables;
  const preload = `--require "${https.preload.replace(/["\\]/g, "\\$&")}"`;
  const changed: Record<string, string> = {
    NODE_OPTIONS: `${preload} ${inherited.NODE_OPTIONS ?? ""}`.trim(),
  };
  for (const name of ["NO_PROXY", "no_proxy", "npm_config_noproxy"]) {
    const exceptions = proxyExceptions(inherited[name]);
    const kept = exceptions.filter((pattern) => !https.hosts.some((host) => mayExempt(pattern, host)));
    if (kept.length < exceptions.length) changed[name] = kept.join(",");
  }
  // Plain HTTP has lost those exceptions too, and warden's proxy still applies them.
  const address = variables.find(({ name }) => name === "HTTPS_PROXY")?.secret;
  const hasLostExceptions = Object.keys(changed).length > 1;
  const plain = ["HTTP_PROXY", "http_proxy"].flatMap((name) =>
    address && hasLostExceptions && inherited[name] ? { name, secret: address } : [],
  );
  return [
    ...variables,
    ...plain,
    ...Object.entries(changed).map(([name, text]) => ({ name, secret: new Secret(text) })),
  ];
}
