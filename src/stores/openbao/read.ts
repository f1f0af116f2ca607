import { marksOf } from "../../model/marks.js";
import {
  dataPath,
  type Lease,
  MissingSecret,
  type Reading,
  type ReadOptions,
  type SecretRef,
} from "../../model/store.js";
import { type Client, repeatablePost, type ServerReply } from "./client.js";
import { NO_MESSAGE, rejected } from "./failures.js";
import { wrongEngine } from "./mounts.js";
import { PUBLIC_FIELD_CAPABILITIES, publicFieldPath, readingRole } from "./names.js";
import { fieldsFrom, type KvData } from "./replies.js";
import type { ClientAndRoles, RoleReply } from "./roles.js";

export async function readSecret(
  { client, roles }: ClientAndRoles,
  ref: SecretRef,
  publicInCatalog: readonly string[],
  { version, direct }: ReadOptions,
): Promise<Reading> {
  // KV v1 keeps integers that JSON.parse would round.
  const exact = ref.engine === "kv1" ? await import("lossless-json") : undefined;
  const dynamic = ref.engine === "dynamic";
  const path = dataPath(ref);
  const request = { method: "GET", path, version, repeatable: !dynamic, parse: exact?.parse } as const;
  const alsoAsk = publicInCatalog.map((field) => publicFieldPath(ref, field));
  const sent = direct
    ? client.send<KvData>(request).then((reply) => ({ reply, capabilities: {} }))
    : roles.send<KvData>(request, { capability: "read", role: readingRole(ref), alsoAsk });
  const outcome: RoleReply<KvData | undefined> = await sent.catch((error: unknown) => {
    if (!rejected(error, 404, NO_MESSAGE)) throw error;
    const metadata = (error.data as KvData | undefined)?.metadata;
    throw new MissingSecret(ref, metadata?.version, metadata?.custom_metadata ?? {});
  });
  const { data } = outcome.reply;
  const metadata = typeof data?.metadata === "object" && "data" in data ? data.metadata : undefined;
  if (Boolean(metadata?.version) !== (ref.engine === "kv2")) throw wrongEngine(ref);
  const annotations = metadata?.custom_metadata ?? {};
  const isRecorded = (field: string): boolean =>
    outcome.capabilities[publicFieldPath(ref, field)]?.toSorted().join() === PUBLIC_FIELD_CAPABILITIES.join();
  return {
    fields: fieldsFrom(ref.engine === "kv2" ? data?.data : data, exact?.stringify),
    version: metadata?.version,
    annotations,
    // Agents can annotate through the marking role, so only a policy counts for what a role reads.
    ...(outcome.minted
      ? { storedAsHighRisk: true, recordedPublic: new Set(publicInCatalog.filter(isRecorded)) }
      : marksOf(annotations)),
    lease: dynamic ? leaseOf(client, outcome) : undefined,
  };
}

/** A lease dies with the token that took it, so a role's token is renewed and revoked along with it. */
function leaseOf(client: Client, { reply, minted }: RoleReply<unknown>): Lease | undefined {
  const { lease_id: id, lease_duration: seconds = 0, renewable = false } = reply;
  if (!id) return undefined;
  const post = (path: string, body?: object): Promise<ServerReply> =>
    client.send(repeatablePost(path, body, minted?.token));
  let expiresAt = Date.now() + seconds * 1000;
  return {
    seconds: Math.min(seconds, minted?.seconds ?? Infinity),
    renewable: renewable || minted !== undefined,
    renew: () =>
      client.withErrorContext("renew the lease", async () => {
        const token = minted && (await post("auth/token/renew-self"));
        if (renewable) {
          const renewed = await post("sys/leases/renew", { lease_id: id, increment: seconds });
          expiresAt = Date.now() + (renewed.lease_duration ?? 0) * 1000;
        }
        return Math.min((expiresAt - Date.now()) / 1000, token?.auth?.lease_duration ?? Infinity);
      }),
    revoke: () =>
      client.withErrorContext("revoke the lease", async () => {
        // With the id in the path, a policy can allow this for one engine alone. It waits for the revocation.
        await post(`sys/leases/revoke/${id}`, { sync: true });
        if (minted) await post("auth/token/revoke-self");
      }),
  };
}
