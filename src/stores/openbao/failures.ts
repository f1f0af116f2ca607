import { WardenError } from "../../model/errors.js";
import { BadToken, PROPOSALS_MOUNT, type StoreUser } from "../../model/store.js";
import type { Connection } from "./settings.js";
import { NoReply } from "./transport.js";

/** A reply that is not a success. `reason` is the server's text: it is matched, and never shown. */
export class Rejection extends Error {
  readonly #reason: string;

  constructor(
    readonly status: number,
    reason: string,
    /** What came with it, such as a deleted version's metadata. */
    readonly data: unknown,
    readonly retryAfterMs: number,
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

export function rejected(error: unknown, status: number, pattern = /(?:)/): error is Rejection {
  return error instanceof Rejection && error.status === status && error.says(pattern);
}

export interface Circumstances {
  connection: Connection;
  user: StoreUser;
  tokenSource: string | undefined;
  /** What was tried, such as "read secret/ci/npm". */
  action: string;
}

export function explainFailure(error: unknown, circumstances: Circumstances): unknown {
  if (error instanceof NoReply) return explainNoReply(error.code, circumstances);
  return error instanceof Rejection ? explainRejection(error, circumstances) : error;
}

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

function explainNoReply(code: string, { connection, user }: Circumstances): WardenError {
  const { address, addressFrom, timeoutMs } = connection;
  if (/CERT|SELF_SIGNED|UNABLE_TO_|ERR_TLS|ERR_SSL/.test(code)) {
    const hint = "check BAO_CACERT and BAO_TLS_SERVER_NAME, and BAO_CLIENT_CERT if the server asks for one";
    return new WardenError("unreachable", `TLS with the store at ${address} failed (${code})`, hint);
  }
  const cause =
    code === "TIMEOUT" ? `it timed out after ${timeoutMs / 1000}s` : (NETWORK_CAUSES[code] ?? code);
  const next = addressFrom
    ? `check ${addressFrom} and that the server is up`
    : "set BAO_ADDR to the server's address";
  const sandbox = user.mayBeSandboxed
    ? "; your harness's sandbox may block the network, so ask your person to allow this address"
    : "";
  return new WardenError("unreachable", `cannot reach the store at ${address}: ${cause}`, next + sandbox);
}

function explainRejection(error: Rejection, { connection, tokenSource, action }: Circumstances): WardenError {
  const { status } = error;
  const store = `the store at ${connection.address}`;
  if (status === 401 || status === 403 || error.says(/missing client token/)) {
    const login = "log in with `bao login`, or set BAO_TOKEN";
    if (!tokenSource) return new BadToken("denied", `no token for ${store}`, login);
    // OpenBao says only "permission denied" of a bad token, and puts a policy's denial in a list of errors.
    if (error.says(/invalid token|bad token|^permission denied$/)) {
      return new BadToken(
        "denied",
        `the token from ${tokenSource} is expired, revoked or not for ${store}`,
        login,
      );
    }
    const hint = action.includes(PROPOSALS_MOUNT)
      ? `review is for people whose token has rules on ${PROPOSALS_MOUNT}; an operator grants those`
      : "`warden check` shows its policies and the lanes that it reaches; an operator grants more";
    return new WardenError("denied", `the token from ${tokenSource} may not ${action}`, hint);
  }
  if (error.says(/is sealed/))
    return new WardenError("unreachable", `${store} is sealed`, "ask an operator to unseal it");
  if (status === 429)
    return new WardenError(
      "unreachable",
      `${store} is limiting the rate of requests`,
      "wait, then try again",
    );
  if (status >= 500 || status === 412) {
    return new WardenError(
      "unreachable",
      `${store} could not ${action} (status ${status})`,
      "try again; the server's log has the cause",
    );
  }
  if (error.says(/HTTP request to an HTTPS server/)) {
    return new WardenError("unreachable", `${store} expects TLS`, "start its address with https://");
  }
  if (status === 404 || status === 405 || error.says(/unknown role/)) {
    const hint = "check the lane's mount, path and engine, and BAO_NAMESPACE";
    return new WardenError("missing", `cannot ${action}: the store has no such mount, path or role`, hint);
  }
  return new WardenError(
    "unexpected",
    `${store} refused to ${action} (status ${status})`,
    "the server's audit log has the cause",
  );
}
