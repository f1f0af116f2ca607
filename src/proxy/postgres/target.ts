// Which server a bound value opens, and as whom: from a URL, or from the PG* variables beside it.
import { percentDecoded } from "../../detect/logins.js";
import { usageError, type WardenError } from "../../model/errors.js";
import { addressOf, DEFAULT_PORTS, type Host, hostsIn, parseDestination } from "../../model/hosts.js";
import type { NamedSecret } from "../../model/secret.js";
import type { Credential } from "../credential.js";
import { LOOPBACK } from "../scope.js";

const SCHEME = /^postgres(?:ql)?(?:\+\w+)?:\/\//i;
/** A URL's parameters that hold a secret, or concern the connection that warden makes. */
const OF_UPSTREAM =
  /^(?:ssl.*|.*pass.*|host(?:addr)?|port|channel_binding|require_auth|gssencmode|.*(?:secret|token|key).*)$/i;

export interface Target {
  host: Host;
  /** Absent where the lane names none, and the client does. */
  user?: string;
  password: string;
  sslMode?: string;
}

export const isUrl = ({ value }: Credential): boolean => SCHEME.test(value.reveal().trim());

function urlOf(credential: Credential): URL {
  const text = credential.value.reveal().trim();
  if (URL.canParse(text)) return new URL(text);
  const cause = `${credential.name} of ${credential.lane} is not a URL with one host`;
  throw usageError(cause, "percent-encode any / ? or # in its password, and name one server");
}

function unlisted({ name, lane }: Credential): WardenError {
  const cause = `the server for ${name} of ${lane} is not among the hosts that it is bound to`;
  return usageError(
    cause,
    "list it as postgres://HOST:PORT in `hosts`, then have a person run `warden policy apply`",
  );
}

function listedHost(credential: Credential, name: string, port: string): Host {
  const address = addressOf({
    name: name.replace(/^\[|\]$/g, ""),
    port: Number(port || DEFAULT_PORTS.postgres),
  });
  const host = parseDestination(address, "postgres");
  if (!host || credential.routesTo(host).length === 0) throw unlisted(credential);
  return host;
}

export function targetOfUrl(credential: Credential): Target {
  const { hostname, port, username, password, searchParams } = urlOf(credential);
  return {
    host: listedHost(credential, searchParams.get("host") ?? hostname, searchParams.get("port") ?? port),
    user: searchParams.get("user") ?? (percentDecoded(username) || undefined),
    password: searchParams.get("password") ?? percentDecoded(password),
    sslMode: searchParams.get("sslmode") ?? undefined,
  };
}

/** The same user, database and options, at the listener and with its password. */
export function localUrl(credential: Credential, port: number, password: string): string {
  const { protocol, username, pathname, search } = urlOf(credential);
  const kept = search
    .slice(1)
    .split("&")
    .filter((pair) => pair && !OF_UPSTREAM.test(percentDecoded(pair.split("=", 1)[0] ?? "")));
  const query = [...kept, "sslmode=disable"].join("&");
  return `${protocol}//${username}:${password}@${LOOPBACK}:${port}${pathname}?${query}`;
}

/** `settings` are the lane's unbound variables, and `named` its bound ones. Where one server is listed, PGHOST has no say. */
export function targetOfPassword(
  credential: Credential,
  settings: readonly NamedSecret[],
  named: readonly Credential[],
): Target {
  const setting = (name: string, bound = named): string | undefined => {
    const value = settings.find((each) => each.name === name)?.secret;
    return (value ?? bound.find((each) => each.bound.variables.includes(name))?.value)?.reveal().trim();
  };
  const [only, ...others] = hostsIn(credential.bound.routes, "postgres");
  const isSettled = only && others.length === 0 && !only.name.startsWith("*");
  const host = isSettled ? only : listedHost(credential, setting("PGHOST") ?? "", setting("PGPORT") ?? "");
  // The user's name is sent to the server, so a bound one has to be bound to it too.
  const sendable = named.filter((each) => each.routesTo(host).length > 0);
  const password = credential.value.reveal().replace(/\r?\n$/, "");
  return { host, user: setting("PGUSER", sendable), password, sslMode: setting("PGSSLMODE") };
}
