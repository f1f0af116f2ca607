import { WardenError } from "../../../model/errors.js";
import { BadToken, PROPOSALS_MOUNT, type StoreUser } from "../../../model/store.js";
import type { Connection } from "./settings.js";
import { NoReply } from "./transport.js";

/** A reply that is not a success. `reason` is the server's text: it is matched, and never shown. */
export class Rejection extends Error {
  readonly #reason: string;

  constructor(
    readonly status: number,
    reason = "",
    /** What came with it, such as a deleted version's metadata. */
    readonly data?: unknown,
    readonly retryAfterMs = 0,
  ) {
    super(`status ${status}`);
    this.#reason = reason;
  }

  says(pattern: RegExp): boolean {
    return pattern.test(this.#reason);
  }
}

/** A 404 with a message is about the mount; one without is about the secret. */
export const NO_MESSAGE = /^$/;

export const TOO_MANY_STRINGS = /exceeded maximum number of strings/;

export function rejected(
  error: unknown,
  status: number | number[],
  pattern = /(?:)/,
): error is Rejection {
  return (
    error instanceof Rejection && [status].flat().includes(error.status) && error.says(pattern)
  );
}

/** For `catch`: gives undefined for such a rejection, and throws any other error. */
export function ignoringStatus(
  status: number | number[],
  pattern?: RegExp,
): (error: unknown) => undefined {
  return (error) => {
    if (!rejected(error, status, pattern)) throw error;
  };
}

/** An agent must not log in as its person, and the hook would stop it. */
export function loginHint({ isAgent, mayBeSandboxed: isOutsideSession }: StoreUser): string {
  if (!isAgent) return "log in with `bao login`, or set BAO_TOKEN";
  const request = isOutsideSession
    ? "to log in, in their own terminal, and to start you with `warden session`"
    : "to log in again, in a terminal outside this session";
  return `do not log in yourself: ask your person ${request}`;
}

interface FailureContext {
  connection: Connection;
  user: StoreUser;
  tokenSource: string | undefined;
  /** What was tried, such as "read secret/ci/npm". */
  action: string;
}

export function explainFailure(error: unknown, context: FailureContext): unknown {
  if (error instanceof NoReply) return explainNoReply(error.code, context);
  return error instanceof Rejection ? explainRejection(error, context) : error;
}

const unreachable = (message: string, hint: string): WardenError =>
  new WardenError("unreachable", message, hint);

const NETWORK_CAUSES: Readonly<Record<string, string>> = {
  ECONNREFUSED: "the connection was refused",
  ECONNRESET: "the connection closed before the reply was whole",
  ENOTFOUND: "its name does not resolve",
  EAI_AGAIN: "its name does not resolve",
  EPROTO: "it does not speak TLS there, or refused the handshake",
  REDIRECT: "it redirected more than once, or redirects are disabled",
  DOWNGRADE: "it redirected from TLS to plain HTTP, which would expose the token",
  PROXY: "a proxy on the way refused the request",
  NOT_JSON: "the reply is not OpenBao's or Vault's",
  TOO_LARGE: "the reply is over the limit of 64 MiB",
};

function explainNoReply(code: string, { connection, user }: FailureContext): WardenError {
  const { address, addressFrom, timeoutMs } = connection;
  if (/CERT|SELF_SIGNED|UNABLE_TO_|ERR_TLS|ERR_SSL/.test(code)) {
    const hint =
      "check BAO_CACERT and BAO_TLS_SERVER_NAME, and BAO_CLIENT_CERT if the server asks for one";
    return unreachable(`TLS with the store at ${address} failed (${code})`, hint);
  }
  const cause =
    code === "TIMEOUT" ? `it timed out after ${timeoutMs / 1000}s` : (NETWORK_CAUSES[code] ?? code);
  const next = addressFrom
    ? `check ${addressFrom} and that the server is up`
    : "set BAO_ADDR to the server's address";
  const sandbox = user.mayBeSandboxed
    ? "; your harness's sandbox may block the network, so ask your person to allow this address"
    : "";
  return unreachable(`cannot reach the store at ${address}: ${cause}`, next + sandbox);
}

function explainRejection(
  error: Rejection,
  { connection, user, tokenSource, action }: FailureContext,
): WardenError {
  const { status } = error;
  const store = `the store at ${connection.address}`;
  if (status === 401 || status === 403 || error.says(/missing client token/)) {
    const login = loginHint(user);
    if (!tokenSource) return new BadToken("denied", `no token for ${store}`, login);
    // OpenBao says only "permission denied" of a bad token, and puts a policy's denial in a list of errors.
    if (error.says(/invalid token|bad token|^permission denied$/)) {
      const message = `the token from ${tokenSource} is expired, revoked or not for ${store}`;
      return new BadToken("denied", message, login);
    }
    const hint = action.includes(PROPOSALS_MOUNT)
      ? `that is for people with a reviewer's rules on ${PROPOSALS_MOUNT}; an operator grants those`
      : "`warden check` shows its policies and the lanes that it reaches; an operator grants more";
    return new WardenError("denied", `the token from ${tokenSource} may not ${action}`, hint);
  }
  if (error.says(/is sealed/))
    return unreachable(`${store} is sealed`, "ask an operator to unseal it");
  if (status === 429)
    return unreachable(`${store} is limiting the rate of requests`, "wait, then try again");
  if (error.says(TOO_MANY_STRINGS)) {
    const cause = `cannot ${action}: it has more fields than ${store} takes in one request, about 500 by default; nothing was written`;
    const hint =
      "spread them over several lanes, or ask an operator to raise the listener's max_request_json_strings";
    return new WardenError("usage", cause, hint);
  }
  if (status >= 500 || status === 412) {
    const hint = "try again; the server's log has the cause";
    return unreachable(`${store} could not ${action} (status ${status})`, hint);
  }
  if (error.says(/HTTP request to an HTTPS server/))
    return unreachable(`${store} expects TLS`, "start its address with https://");
  if (status === 404 || status === 405 || error.says(/unknown role/)) {
    const hint = "check the lane's mount, path and engine, and BAO_NAMESPACE";
    return new WardenError(
      "missing",
      `cannot ${action}: the store has no such mount, path or role`,
      hint,
    );
  }
  const hint = "the server's audit log has the cause";
  return new WardenError("unexpected", `${store} refused to ${action} (status ${status})`, hint);
}
