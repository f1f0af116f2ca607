import { type Fields, Secret } from "../../../model/secret.js";
import { spentWrappingToken } from "../../../model/store.js";
import type { ServerClient } from "../connection/client.js";
import { rejected } from "../connection/failures.js";
import type { ServerReply } from "../connection/request.js";
import { BRIEF_LAG, LONG_LAG, retryWhileStale } from "../connection/retry.js";
import { NoReply } from "../connection/transport.js";
import { fieldsFrom, type KvData } from "./replies.js";

export async function wrap(client: ServerClient, fields: Fields, wrapTtl: number): Promise<Secret> {
  const reply = await client.send({
    method: "POST",
    path: "sys/wrapping/wrap",
    body: fields,
    wrapTtl,
    needsLeader: true,
  });
  if (!reply.wrap_info) throw new NoReply("NOT_JSON");
  return new Secret(reply.wrap_info.token);
}

export async function unwrap(client: ServerClient, token: Secret): Promise<Fields> {
  const send = (): Promise<ServerReply<KvData | null>> =>
    client.send({ method: "POST", path: "sys/wrapping/unwrap", token });
  const waits = (await client.standby.isAnswering(null)) ? LONG_LAG : BRIEF_LAG;
  const reply = await retryWhileStale((error) => rejected(error, 400), send, waits).catch(
    (error: unknown) => {
      throw rejected(error, [400, 403, 404]) ? spentWrappingToken() : error;
    },
  );
  // `bao kv get -wrap-ttl` and `bao token create -wrap-ttl` wrap their whole reply.
  if (reply.auth) return fieldsFrom({ token: reply.auth.client_token });
  return fieldsFrom(reply.data?.metadata?.version ? reply.data.data : reply.data);
}
