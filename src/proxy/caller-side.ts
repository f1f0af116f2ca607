// What the process that starts the command does about its proxies, which may run in a session's parent.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { addressOf, type Host } from "../model/hosts/hosts.js";
import { type NamedSecret, Secret } from "../model/secret.js";
import { mayExempt, proxyExceptions } from "../network/proxy.js";
import { type Env, homeFolder } from "../os/folders.js";
import { blockedBySandbox } from "./sandbox.js";

/** The first of these that is set names the proxy beyond warden's. */
export const CHAINED_VARIABLES = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];

/** Values that ask nothing of the PostgreSQL listener. libpq takes no empty list of logins, and SSPI is Windows's. */
const LENIENT = {
  PGCHANNELBINDING: "prefer",
  PGSSLNEGOTIATION: "postgres",
  PGREQUIREAUTH: "!sspi",
};

/** Only those that are set, since a driver may refuse one that it does not know. */
export function relaxedForListener(variables: Env): Record<string, string> {
  return Object.fromEntries(Object.entries(LENIENT).filter(([name]) => variables[name]));
}

export interface ProxyGrant {
  variables: NamedSecret[];
  /** Ports on loopback, and paths of sockets. */
  endpoints: (number | string)[];
  /** `preload` is the file that leads Node programs to the proxy. */
  https?: { hosts: Host[]; preload: string };
  hasPostgres: boolean;
  /** For asking the broker what they have to say. */
  id?: string;
}

/** Returns the variables to add for the command. */
export async function reachProxies(
  grant: ProxyGrant,
  inherited: Env,
  isInSession: boolean,
): Promise<NamedSecret[]> {
  if (isInSession) await checkReachable(grant);
  const relaxed = Object.entries(grant.hasPostgres ? relaxedForListener(inherited) : {});
  return [
    ...proxyVariables(grant, inherited),
    ...relaxed.map(([name, text]) => ({ name, secret: new Secret(text) })),
  ];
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

/** The value for NODE_OPTIONS. */
export function withPreload(file: string, { NODE_OPTIONS = "" }: Env): string {
  return `--require "${file.replace(/["\\]/g, "\\$&")}" ${NODE_OPTIONS}`.trim();
}

/** The proxies' own variables, and those of the caller that have to change. */
function proxyVariables({ variables, https }: ProxyGrant, inherited: Env): NamedSecret[] {
  if (!https) return variables;
  const changed: Record<string, string> = { NODE_OPTIONS: withPreload(https.preload, inherited) };
  for (const name of ["NO_PROXY", "no_proxy", "npm_config_noproxy"]) {
    const exceptions = proxyExceptions(inherited[name]);
    const kept = exceptions.filter(
      (pattern) => !https.hosts.some((host) => mayExempt(pattern, host)),
    );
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
    ...(address ? overOwnSettings(address, https.hosts, inherited) : []),
    ...Object.entries(changed).map(([name, text]) => ({ name, secret: new Secret(text) })),
  ];
}

const isChained = (env: Env): boolean => CHAINED_VARIABLES.some((name) => env[name]);

/** git and npm put a proxy in their own settings before HTTPS_PROXY. npm's cannot be replaced for one host alone. */
function overOwnSettings(address: Secret, hosts: readonly Host[], inherited: Env): NamedSecret[] {
  const count = Number(inherited.GIT_CONFIG_COUNT) || 0;
  return [
    ...hosts.flatMap((host, at) => [
      {
        name: `GIT_CONFIG_KEY_${count + at}`,
        secret: new Secret(`http.https://${addressOf(host)}/.proxy`),
      },
      { name: `GIT_CONFIG_VALUE_${count + at}`, secret: address },
    ]),
    { name: "GIT_CONFIG_COUNT", secret: new Secret(String(count + hosts.length)) },
    ...(isChained(inherited) ? [{ name: "npm_config_https_proxy", secret: address }] : []),
  ];
}

/** For a command that failed, where npm would have gone round warden's proxy. */
export function noteOnNpmProxy({ https }: ProxyGrant, inherited: Env, cwd: string): string | false {
  const namesProxy = (file: string): boolean => {
    try {
      return /^[ \t]*(?:https-)?proxy[ \t]*=[ \t]*["']?http/m.test(readFileSync(file, "utf8"));
    } catch {
      return false;
    }
  };
  const files = https && !isChained(inherited) ? [cwd, homeFolder(inherited)] : [];
  const file = files.map((folder) => join(folder, ".npmrc")).find(namesProxy);
  return (
    file !== undefined &&
    `npm goes by the proxy in ${file}, and so sends only the placeholder; set HTTPS_PROXY to that proxy too, and warden will stand between them`
  );
}
