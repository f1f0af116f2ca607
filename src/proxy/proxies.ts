// Starts whichever proxies a delivery's bound values need. Nothing that it returns holds one of them.
import { hostsIn, type Protocol } from "../model/hosts/hosts.js";
import { type NamedSecret, Secret } from "../model/secret.js";
import type { ProxyGrant } from "./caller-side.js";
import { type BoundValue, ProxiedValue } from "./bound-value.js";
import { commandVariables, isUrl } from "./postgres/target.js";
import { ProxyGroup, type GroupContext } from "./group.js";

export interface ProxiedLane {
  bound: BoundValue[];
  /** The lane's variables that are not bound, such as PGUSER. */
  settings: NamedSecret[];
}

export interface Proxies {
  /** What the command gets for a bound value. */
  standIns: Map<BoundValue, Secret>;
  /** The stand-ins for HTTPS, which open nothing by themselves. */
  placeholders: string[];
  grant: ProxyGrant;
  passwords: NamedSecret[];
  /** Waits for what the user should know. It gives nothing once the proxies are closed. */
  nextNotes(): Promise<string[]>;
  /** The variables for HTTPS whose placeholder has not come to the proxy. */
  unseen(): string[];
  /** Returns the notes that nobody has asked for. */
  close(): Promise<string[]>;
}

/** One list of hosts may serve several values, so each goes by what it is. Undefined if it can go nowhere. */
function protocolOf(proxied: ProxiedValue): Protocol | undefined {
  const { value, name, bound } = proxied;
  const open = new Set(hostsIn(bound.routes).map(({ protocol }) => protocol));
  if (open.has("postgres") && (isUrl(proxied) || /^PG[A-Z]+$/.test(name))) return "postgres";
  if (open.has("ssh") && value.reveal().includes("PRIVATE KEY-----")) return "ssh";
  return (["https", "postgres", "ssh"] as const).find((protocol) => open.has(protocol));
}

export async function startProxies(
  lanes: readonly ProxiedLane[],
  context: GroupContext,
): Promise<Proxies> {
  const group = new ProxyGroup(context);
  const byLane = lanes.map(({ bound, settings }) => ({
    settings,
    values: bound.map((value) => new ProxiedValue(value)),
  }));
  const all = byLane.flatMap(({ values }) => values);
  const speaking = (protocol: Protocol, among = all): ProxiedValue[] =>
    among.filter((proxied) => protocolOf(proxied) === protocol);
  let https: ProxyGrant["https"];
  try {
    if (speaking("https").length > 0)
      https = await (await import("./https/proxy.js")).startHttpsProxy(speaking("https"), group);
    for (const { values, settings } of byLane) {
      const own = speaking("postgres", values);
      if (own.length === 0) continue;
      const variables = commandVariables(
        context,
        lanes.flatMap((lane) => lane.settings),
      );
      await (await import("./postgres/listener.js")).startPostgres(own, settings, variables, group);
    }
    if (speaking("ssh").length > 0)
      await (await import("./ssh/agent.js")).startAgent(speaking("ssh"), group);
  } catch (error) {
    await group.close();
    throw error;
  }
  const variables = Object.entries(group.variables).map(([name, text]) => ({
    name,
    secret: new Secret(text),
  }));
  return {
    standIns: new Map(all.map(({ bound, standIn }) => [bound, new Secret(standIn)])),
    placeholders: speaking("https").map(({ placeholder }) => placeholder),
    grant: {
      variables,
      endpoints: group.endpoints,
      https,
      hasPostgres: speaking("postgres").length > 0,
    },
    passwords: group.passwords,
    nextNotes: () => group.notes.next(),
    unseen: () => speaking("https").flatMap(({ name, wasSeen }) => (wasSeen ? [] : name)),
    close: () => group.close().then(() => group.notes.end()),
  };
}
