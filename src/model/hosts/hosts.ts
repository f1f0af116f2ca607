// Where a value may be sent: the syntax of a lane's `hosts` and `requests`.
export type Protocol = "https" | "postgres" | "ssh";

export interface Host {
  protocol: Protocol;
  /** In lower case. It may start with `*.`, and an IPv6 address has no brackets. */
  name: string;
  port: number;
  /** For ssh alone. */
  user?: string;
}

/** Hosts that may get a value. With `requests`, only those HTTP requests do. */
export interface Destination {
  hosts: string[];
  requests?: string[];
}

/** The routes of each bound field. A field with no route is still bound, and goes nowhere. */
export type Bindings = ReadonlyMap<string, readonly Destination[]>;

/** Bindings as the store keeps them. Fields that share a route share an entry. */
export type HostRecord = [fields: string[], hosts: string[], requests?: string[]][];

export const DEFAULT_PORTS: Readonly<Record<Protocol, number>> = {
  https: 443,
  postgres: 5432,
  ssh: 22,
};

export const HOST_FORMS =
  "HOST[:PORT], *.DOMAIN[:PORT], postgres://HOST[:PORT] or ssh://USER@HOST[:PORT]";

const HOST =
  /^(?:(https|postgres|ssh)(?:(?<=postgres)ql)?:\/\/)?(?:(\w[\w.-]*)@)?(\*\.)?([^\s/:@*?#%\\[\]]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?$/i;
const DOMAIN = /^[\w-]{1,63}(?:\.[\w-]{1,63})*$/;
const ENDS_IN_TWO_LABELS = /\.[a-z][\w-]*$/;

/** A method or `*`, and a path without a query. */
export const REQUEST_RULE = /^(?:[A-Za-z]{1,20}|\*) +\/[!"$->@-~]*$/;

export function parseHost(text: string): Host | undefined {
  const [, scheme = "https", user, wildcard = "", written = "", port] = HOST.exec(text) ?? [];
  if (text.length > 300 || !URL.canParse(`https://${written}`)) return undefined;
  const protocol = scheme.toLowerCase() as Protocol;
  // A URL gives each name and address one spelling.
  const { hostname } = new URL(`https://${written}`);
  const name = hostname.replace(/^\[|\]$|\.$/g, "");
  const host = {
    protocol,
    name: wildcard + name,
    port: Number(port ?? DEFAULT_PORTS[protocol]),
    user,
  };
  const isValid =
    (hostname.startsWith("[") || DOMAIN.test(name)) &&
    host.port >= 1 &&
    host.port <= 65535 &&
    (protocol === "ssh") === (user !== undefined) &&
    (!wildcard || (protocol !== "ssh" && ENDS_IN_TWO_LABELS.test(name)));
  return isValid ? host : undefined;
}

/** One host that a client names, and so no wildcard. */
export function parseDestination(text: string, protocol: Protocol = "https"): Host | undefined {
  return /[*/]/.test(text) ? undefined : parseHost(`${protocol}://${text}`);
}

export function addressOf({ name, port }: Pick<Host, "name" | "port">): string {
  return `${name.includes(":") ? `[${name}]` : name}:${port}`;
}

/** The shortest way to write it in a catalog. */
export function formatHost(host: Host): string {
  const { protocol, port, user } = host;
  const address =
    port === DEFAULT_PORTS[protocol] ? addressOf(host).replace(/:\d+$/, "") : addressOf(host);
  return protocol === "https" ? address : `${protocol}://${user ? `${user}@` : ""}${address}`;
}

/** Whether all that `inner` names is among what `outer` does. A wildcard stands for one label or more. */
export function coversHost(outer: Host, inner: Host): boolean {
  if (outer.protocol !== inner.protocol || outer.port !== inner.port || outer.user !== inner.user)
    return false;
  return outer.name.startsWith("*.")
    ? inner.name.endsWith(outer.name.slice(1))
    : outer.name === inner.name;
}

export function hostsIn(routes: readonly Destination[], protocol?: Protocol): Host[] {
  return [...new Set(routes.flatMap(({ hosts }) => hosts))]
    .flatMap((text) => parseHost(text) ?? [])
    .filter((host) => protocol === undefined || host.protocol === protocol);
}

export function describeDestinations(routes: readonly Destination[]): string {
  const describe = ({ hosts, requests }: Destination): string =>
    `${hosts.join(", ")}${requests ? ` (${requests.join(", ")})` : ""}`;
  return routes.map(describe).join("; ") || "no host";
}
