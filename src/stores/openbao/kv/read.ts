import { WardenError } from "../../../model/errors.js";
import type { Lease, Reading, ReadOptions } from "../../../model/source.js";
import { dataPath, locate, MissingSecret, type SecretRef } from "../../../model/store.js";
import {
  PUBLIC_FIELD_CAPABILITIES,
  publicFieldPath,
  readingCapability,
  readingRole,
} from "../access/names.js";
import type { ClientAndRoles, RoleReply } from "../access/roles.js";
import type { ServerClient } from "../connection/client.js";
import { NO_MESSAGE, rejected } from "../connection/failures.js";
import { repeatablePost, type ServerReply } from "../connection/request.js";
import { findMount, wrongEngine } from "./mounts.js";
import { fieldsFrom, type KvData } from "./replies.js";

/** A missing secret is returned, not thrown: it has a version, which callers compare as a reading's. */
export async function readSecret(
  { client, roles }: ClientAndRoles,
  ref: SecretRef,
  publicInCatalog: readonly string[],
  { version, direct, fresh }: ReadOptions,
): Promise<Reading | MissingSecret> {
  // KV v1 keeps integers that JSON.parse would round.
  const exact = ref.engine === "kv1" ? await import("lossless-json") : undefined;
  const dynamic = ref.engine === "dynamic";
  const path = dataPath(ref);
  // On KV a POST would overwrite a secret.
  if (ref.params && /^(kv|generic)$/.test((await findMount(client, ref.mount))?.type ?? ""))
    throw wrongEngine(ref);
  const request = ref.params
    ? ({ method: "POST", path, body: ref.params } as const)
    : ({
        method: "GET",
        path,
        query: { version },
        repeatable: !dynamic,
        fresh,
        parse: exact?.parse,
      } as const);
  const alsoAsk = publicInCatalog.map((field) => publicFieldPath(ref, field));
  const sent = direct
    ? client.send<KvData>(request).then((reply) => ({ reply, capabilities: {} }))
    : roles.send<KvData>(request, {
        capability: readingCapability(ref),
        role: readingRole(ref),
        alsoAsk,
      });
  const outcome: RoleReply<KvData | undefined> | MissingSecret = await sent.catch(
    (error: unknown) => {
      if (!rejected(error, 404, NO_MESSAGE)) throw dynamic ? explainIssuing(error, ref) : error;
      const metadata = (error.data as KvData | undefined)?.metadata;
      return new MissingSecret(ref, metadata?.version, metadata?.custom_metadata ?? {});
    },
  );
  if (outcome instanceof MissingSecret) return outcome;
  const { data } = outcome.reply;
  const metadata = typeof data?.metadata === "object" && "data" in data ? data.metadata : undefined;
  if (Boolean(metadata?.version) !== (ref.engine === "kv2")) throw wrongEngine(ref);

  const isRecorded = (field: string): boolean =>
    outcome.capabilities[publicFieldPath(ref, field)]?.toSorted().join() ===
    PUBLIC_FIELD_CAPABILITIES.join();
  const content = ref.engine === "kv2" ? data?.data : data;
  return {
    fields: fieldsFrom(ref.params ? withChainJoined(content) : content, exact?.stringify),
    version: metadata?.version,
    annotations: metadata?.custom_metadata ?? {},
    publicByPolicy: outcome.minted && new Set(publicInCatalog.filter(isRecorded)),
    lease: dynamic ? await leaseOf(client, outcome) : undefined,
  };
}

export const NEEDS_PARAMS =
  "it issues only on a POST: add `params` to the lane, such as `params: { common_name: NAME }`";

function explainIssuing(error: unknown, ref: SecretRef): unknown {
  if (!ref.params && rejected(error, 405))
    return new WardenError("catalog", `${locate(ref)} cannot be read`, NEEDS_PARAMS);
  if (!ref.params || !rejected(error, 400) || error.says(/unknown role/)) return error;
  const hint = "compare the lane's `params` with what the engine's role allows";
  return new WardenError("denied", `${locate(ref)} would not issue with these params`, hint);
}

/** Certificates come as a list, and every client wants them as one PEM file. */
function withChainJoined(data: unknown): unknown {
  const { ca_chain: chain } = (data ?? {}) as { ca_chain?: unknown };
  return Array.isArray(chain) ? { ...(data as object), ca_chain: chain.join("\n") } : data;
}

/** A lease dies with the token that took it, so a token that warden made is renewed along with it. */
async function leaseOf(
  client: ServerClient,
  { reply, minted }: RoleReply<unknown>,
): Promise<Lease | undefined> {
  const { lease_id: id, lease_duration: seconds = 0, renewable = false } = reply;
  const post = (path: string, body?: object): Promise<ServerReply> =>
    client.send({ ...repeatablePost(path, body, minted?.token), needsLeader: true });
  const dropToken = async (): Promise<unknown> => minted && post("auth/token/revoke-self");
  if (!id) {
    // The delivery must not fail over this: an unrevoked token expires within the hour.
    await dropToken().catch(() => undefined);
    return undefined;
  }
  const tokenSeconds = minted?.seconds ?? ((await client.credential())?.loginSeconds || undefined);
  let expiresAt = Date.now() + seconds * 1000;
  return {
    seconds: Math.min(seconds, tokenSeconds ?? Infinity),
    renewable: renewable || tokenSeconds !== undefined,
    renew: () =>
      client.withErrorContext("renew the lease", async () => {
        const token = tokenSeconds === undefined ? undefined : await post("auth/token/renew-self");
        if (renewable) {
          const renewed = await post("sys/leases/renew", { lease_id: id, increment: seconds });
          expiresAt = Date.now() + (renewed.lease_duration ?? 0) * 1000;
        }
        return Math.min((expiresAt - Date.now()) / 1000, token?.auth?.lease_duration ?? Infinity);
      }),
    revoke: () =>
      client.withErrorContext("revoke the lease", async () => {
        // With the id in the path, a policy can allow this for one engine alone. It waits for the revocation.
        await post(`sys/leases/revoke/${id}`, { sync: true }).finally(dropToken);
      }),
  };
}
