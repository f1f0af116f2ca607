import { marksOf } from "../../model/marks.js";
import {
  dataPath,
  MissingSecret,
  type Reading,
  type ReadOptions,
  type SecretRef,
} from "../../model/store.js";
import type { ServerRequest } from "./client.js";
import { NO_MESSAGE, rejected } from "./failures.js";
import { leaseOf } from "./lease.js";
import { wrongEngine } from "./mounts.js";
import { PUBLIC_FIELD_CAPABILITIES, publicFieldPath } from "./names.js";
import { fieldsFrom, type KvData } from "./replies.js";
import type { Need, RoleReply, Server } from "./roles.js";

/** `claimed` are the fields that the catalog calls public. */
export async function readSecret(
  { client, roles }: Server,
  ref: SecretRef,
  claimed: readonly string[],
  { version, direct }: ReadOptions,
): Promise<Reading> {
  // KV v1 keeps integers that JSON.parse would round.
  const exact = ref.engine === "kv1" ? await import("lossless-json") : undefined;
  const dynamic = ref.engine === "dynamic";
  const request: ServerRequest = {
    method: "GET",
    path: dataPath(ref),
    version,
    repeatable: !dynamic,
    parse: exact?.parse,
  };
  const need: Need = {
    capability: "read",
    role: dynamic ? "lease" : "delivery",
    alsoAsk: claimed.map((field) => publicFieldPath(ref, field)),
  };
  const sent = direct
    ? client.send<KvData>(request).then((reply) => ({ reply, capabilities: {} }))
    : roles.send<KvData>(request, need);
  const outcome: RoleReply<KvData | undefined> = await sent.catch((error: unknown) => {
    if (!rejected(error, 404, NO_MESSAGE)) throw error;
    const metadata = (error.data as KvData | undefined)?.metadata;
    throw new MissingSecret(ref, metadata?.version, metadata?.custom_metadata ?? {});
  });
  const { data } = outcome.reply;
  const metadata = typeof data?.metadata === "object" && "data" in data ? data.metadata : undefined;
  if (Boolean(metadata?.version) !== (ref.engine === "kv2")) throw wrongEngine(ref);
  const annotations = metadata?.custom_metadata ?? {};
  const applied = (field: string): boolean =>
    outcome.capabilities[publicFieldPath(ref, field)]?.toSorted().join() === PUBLIC_FIELD_CAPABILITIES.join();
  return {
    fields: fieldsFrom(ref.engine === "kv2" ? data?.data : data, exact?.stringify),
    version: metadata?.version,
    annotations,
    // Agents can annotate through the marking role, so only a policy counts for what a role reads.
    ...(outcome.minted
      ? { storedAsHighRisk: true, recordedPublic: new Set(claimed.filter(applied)) }
      : marksOf(annotations)),
    lease: dynamic ? leaseOf(client, outcome) : undefined,
  };
}
