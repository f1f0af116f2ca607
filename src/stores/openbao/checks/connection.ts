import { type CheckOutcome, type CheckResult, failing, ok } from "../../../model/check-result.js";
import { formatDuration } from "../../../model/duration.js";
import { explain } from "../../../model/errors.js";
import { BadToken } from "../../../model/store.js";
import { lookUpToken } from "../access/identity.js";
import type { ServerClient } from "../connection/client.js";
import { loginHint, rejected } from "../connection/failures.js";
import { flagSetting } from "../connection/settings.js";

const SOON_SECONDS = 300;

export function failedCheck(check: string, error: unknown): CheckResult {
  const { message, hint } = explain(error);
  return { check, status: "fail", detail: `${message}; ${hint}` };
}

/** Address, TLS and seal state. Without `usable`, no further check can run. */
export async function checkServer(
  client: ServerClient,
): Promise<{ results: CheckResult[]; usable: boolean }> {
  const { address, addressFrom, url, namespace } = client.connection;
  let seal: { sealed: boolean; initialized: boolean; version: string };
  try {
    const request = {
      method: "GET",
      path: "sys/seal-status",
      token: null,
      rootNamespace: true,
    } as const;
    const reply: unknown = await client.withErrorContext("give its seal state", () =>
      client.send(request),
    );
    seal = reply as typeof seal;
  } catch (error) {
    const check = explain(error).message.startsWith("TLS") ? "tls" : "address";
    return { results: [failedCheck(check, error)], usable: false };
  }
  const where = `${address} (${addressFrom ?? "the default"})${namespace ? `, namespace ${namespace}` : ""}, version ${seal.version}`;
  const state = seal.initialized
    ? "the server is sealed; ask an operator to unseal it"
    : "the server is not initialised";
  const results: CheckResult[] = [
    { check: "address", ...ok(where) },
    { check: "tls", ...tlsState(url, flagSetting(client.env, "SKIP_VERIFY")) },
    { check: "seal", ...(seal.sealed ? failing(state) : ok("unsealed")) },
  ];
  return { results, usable: !seal.sealed };
}

function tlsState({ protocol, hostname }: URL, skipVerify: boolean): CheckOutcome {
  if (protocol === "https:")
    return skipVerify
      ? failing(
          "SKIP_VERIFY is on, so anyone on the way can pose as the server; set BAO_CACERT instead",
        )
      : ok("the server's certificate is trusted");
  if (/^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname))
    return ok("none, and nothing leaves this machine");
  return failing("none: tokens and values cross the network in clear; use an https:// address");
}

export async function checkToken(client: ServerClient): Promise<CheckResult> {
  try {
    const credential = await client.credential();
    const source = credential?.source;
    const data = await client.withErrorContext("look itself up", () =>
      lookUpToken(client).catch((error: unknown) => {
        if (!rejected(error, 403) || !source) throw error;
        const message = `the token from ${source} is expired or revoked, or lacks the default policy`;
        throw new BadToken("denied", message, loginHint(client.user));
      }),
    );
    const life = data.ttl > 0 ? `expires in ${formatDuration(data.ttl)}` : "never expires";
    const policies = [...data.policies, ...(data.identity_policies ?? [])].join(", ");
    const cannotMint =
      data.type === "batch" || data.num_uses > 0
        ? "; a batch or use-limited token cannot mint from a role"
        : "";
    const endsSoon =
      data.ttl > 0 && data.ttl < SOON_SECONDS && credential?.loginSeconds === undefined;
    const status = cannotMint || endsSoon ? "note" : "ok";
    const detail = `from ${source ?? "the local agent"}, ${life}, with ${policies}${cannotMint}`;
    return { check: "token", status, detail };
  } catch (error) {
    return failedCheck("token", error);
  }
}
