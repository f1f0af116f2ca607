import type { Lease } from "../../model/store.js";
import type { Client } from "./client.js";
import type { RoleReply } from "./roles.js";

/** A lease dies with the token that took it, so a role's token is renewed and revoked along with it. */
export function leaseOf(client: Client, { reply, minted }: RoleReply<unknown>): Lease | undefined {
  const { lease_id: id, lease_duration: seconds = 0, renewable = false } = reply;
  if (!id) return undefined;
  const post = { method: "POST", token: minted?.token, repeatable: true } as const;
  let expiresAt = Date.now() + seconds * 1000;
  return {
    seconds: Math.min(seconds, minted?.seconds ?? Infinity),
    renewable: renewable || minted !== undefined,
    renew: () =>
      client.withErrorContext("renew the lease", async () => {
        const token = minted && (await client.send({ ...post, path: "auth/token/renew-self" }));
        if (renewable) {
          const renewed = await client.send({
            ...post,
            path: "sys/leases/renew",
            body: { lease_id: id, increment: seconds },
          });
          expiresAt = Date.now() + (renewed.lease_duration ?? 0) * 1000;
        }
        return Math.min((expiresAt - Date.now()) / 1000, token?.auth?.lease_duration ?? Infinity);
      }),
    revoke: () =>
      client.withErrorContext("revoke the lease", async () => {
        // With the id in the path, a policy can allow this for one engine alone. It waits for the revocation.
        await client.send({ ...post, path: `sys/leases/revoke/${id}`, body: { sync: true } });
        if (minted) await client.send({ ...post, path: "auth/token/revoke-self" });
      }),
  };
}
