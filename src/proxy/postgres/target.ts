// Which server a bound value opens, and as whom: from a URL, or from the PG* variables beside it.
import { readFileSync, statSync } from "node:fs";
import { parseEnv } from "node:util";
import { percentDecoded } from "../../detect/logins.js";
import { usageError, type WardenError } from "../../model/errors.js";
import {
  addressOf,
  DEFAULT_PORTS,
  type Host,
  hostsIn,
  parseDestination,
} from "../../model/hosts/hosts.js";
import type { NamedSecret } from "../../model/secret.js";
import type { Env } from "../../os/folders.js";
import type { ProxiedValue } from "../bound-value.js";
import { LOOPBACK, type Whereabouts } from "../group.js";

const SCHEME = /^postgres(?:ql)?(?:\+\w+)?:\/\//i;
/** A URL's parameters that hold a secret, or concern the connection that warden makes. */
const OF_UPSTREAM =
  /^(?:ssl.*|.*pass.*|host(?:addr)?|port|channel_binding|require_auth|gssencmode|.*(?:secret|token|key).*)$/i;

export interface ServerLogin {
  host: Host;
  /** Absent where the lane names none, and the client does. */
  user?: string;
  password: string;
  terms: ConnectionTerms;
}

/** What the user asks of the connection, by libpq's parameter and its variable. warden sees to these in the client's place. */
const TERMS = {
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  channel_binding: "PGCHANNELBINDING",
  require_auth: "PGREQUIREAUTH",
};

export type ConnectionTerms = Partial<Record<keyof typeof TERMS, string>>;

export function termsIn(variables: Env, query = new URLSearchParams()): ConnectionTerms {
  const stated = Object.entries(TERMS).map(([name, variable]) => [
    name,
    query.get(name) || variables[variable] || undefined,
  ]);
  return Object.fromEntries(stated) as ConnectionTerms;
}

/** The lanes' settings win over the environment, and that over the dotenv files that the app loads itself. */
export function commandVariables(
  { env, dotenvFiles = [] }: Whereabouts,
  settings: readonly NamedSecret[],
): Env {
  const inFiles = dotenvFiles
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .flatMap((file) => Object.entries(parseEnv(readFileSync(file, "utf8")) as Env));
  const ofLanes = settings.map(({ name, secret }) => [name, secret.reveal().trim()] as const);
  return { ...Object.fromEntries(inFiles), ...env, ...Object.fromEntries(ofLanes) };
}

export const isUrl = ({ value }: ProxiedValue): boolean => SCHEME.test(value.reveal().trim());

function urlOf(proxied: ProxiedValue): URL {
  const text = proxied.value.reveal().trim();
  if (URL.canParse(text)) return new URL(text);
  const cause = `${proxied.name} of ${proxied.lane} is not a URL with one host`;
  throw usageError(cause, "percent-encode any / ? or # in its password, and name one server");
}

function unlisted({ name, lane }: ProxiedValue): WardenError {
  const cause = `the server for ${name} of ${lane} is not among the hosts that it is bound to`;
  return usageError(cause, `have a person run \`warden bind ${name} postgres://HOST:PORT\``);
}

function listedHost(proxied: ProxiedValue, name: string, port: string): Host {
  const address = addressOf({
    name: name.replace(/^\[|\]$/g, ""),
    port: Number(port || DEFAULT_PORTS.postgres),
  });
  const host = parseDestination(address, "postgres");
  if (!host || proxied.routesTo(host).length === 0) throw unlisted(proxied);
  return host;
}

export function loginOfUrl(proxied: ProxiedValue, variables: Env): ServerLogin {
  const { hostname, port, username, password, searchParams } = urlOf(proxied);
  return {
    host: listedHost(
      proxied,
      searchParams.get("host") ?? hostname,
      searchParams.get("port") ?? port,
    ),
    user: searchParams.get("user") ?? (percentDecoded(username) || undefined),
    password: searchParams.get("password") ?? percentDecoded(password),
    terms: termsIn(variables, searchParams),
  };
}

/** The same user, database and options, at the listener and with its password. */
export function localUrl(
  proxied: ProxiedValue,
  port: number,
  password: string,
  terms: ConnectionTerms,
): string {
  const { protocol, username, pathname, search } = urlOf(proxied);
  const kept = search
    .slice(1)
    .split("&")
    .filter((pair) => pair && !OF_UPSTREAM.test(percentDecoded(pair.split("=", 1)[0] ?? "")));
  const query = [...kept, ...withoutTls(protocol, terms)].join("&");
  return `${protocol}//${username}:${password}@${LOOPBACK}:${port}${pathname}${query && "?"}${query}`;
}

/** A client could not verify the listener. Nothing is added unless TLS was asked for, since not every driver knows `sslmode`. */
function withoutTls(scheme: string, { sslmode, sslrootcert }: ConnectionTerms): string[] {
  if (!sslmode && !sslrootcert) return [];
  if (scheme.endsWith("+asyncpg:")) return ["ssl=disable"];
  // With the system's roots, libpq takes no mode but verify-full.
  return sslrootcert === "system" ? ["sslmode=disable", "sslrootcert="] : ["sslmode=disable"];
}

/** `settings` are the lane's unbound variables, and `named` its bound ones. Where one server is listed, PGHOST has no say. */
export function loginOfPassword(
  proxied: ProxiedValue,
  settings: readonly NamedSecret[],
  named: readonly ProxiedValue[],
  variables: Env,
): ServerLogin {
  const setting = (name: string, bound = named): string | undefined => {
    const value = settings.find((each) => each.name === name)?.secret;
    return (value ?? bound.find((each) => each.bound.variables.includes(name))?.value)
      ?.reveal()
      .trim();
  };
  const [only, ...others] = hostsIn(proxied.bound.routes, "postgres");
  const isSettled = only && others.length === 0 && !only.name.startsWith("*");
  const host = isSettled
    ? only
    : listedHost(proxied, setting("PGHOST") ?? "", setting("PGPORT") ?? "");
  // The user's name is sent to the server, so a bound one has to be bound to it too.
  const sendable = named.filter((each) => each.routesTo(host).length > 0);
  const password = proxied.value.reveal().replace(/\r?\n$/, "");
  const terms = termsIn({ ...variables, PGSSLMODE: setting("PGSSLMODE") ?? variables.PGSSLMODE });
  return { host, user: setting("PGUSER", sendable), password, terms };
}
