import { WardenError } from "../../../model/errors.js";
import { hasVersions, noVersions } from "../../../model/source.js";
import { locate, PROPOSALS_MOUNT, type SecretRef } from "../../../model/store.js";
import type { ServerClient } from "../connection/client.js";
import { ignoringStatus, rejected } from "../connection/failures.js";
import { repeatablePost } from "../connection/request.js";

interface Mount {
  type: string;
  options: { version?: string } | null;
}

/** Any token with a grant under the mount may ask. To others it looks absent. */
export function findMount(client: ServerClient, path: string): Promise<Mount | undefined> {
  return client.get<Mount>(`sys/internal/ui/mounts/${path}`).catch(ignoringStatus([400, 403, 404]));
}

export function wrongEngine(ref: SecretRef): WardenError {
  const hint = "correct the lane's `mount` and `engine`";
  return new WardenError("catalog", `${locate(ref)} is not on a ${ref.engine} engine`, hint);
}

/** A lane with the wrong KV version finds nothing, which must not pass for a secret that was never written. */
export function checkKvVersion(ref: SecretRef, mount: Mount | undefined): void {
  if (mount?.type === "kv" && (mount.options?.version === "2") !== (ref.engine === "kv2"))
    throw wrongEngine(ref);
}

/** An endpoint that only KV v2 has. */
export function kvPath(
  ref: SecretRef,
  endpoint: "metadata" | "subkeys" | "delete" | "undelete" | "destroy",
): string {
  if (!hasVersions(ref)) throw noVersions(ref);
  return [ref.mount, endpoint, ref.path].filter(Boolean).join("/");
}

/** Undefined where the token has no rule on it, and cannot see the list of mounts. */
export async function hasProposalsMount(client: ServerClient): Promise<boolean | undefined> {
  if (await findMount(client, PROPOSALS_MOUNT)) return true;
  const path = `${PROPOSALS_MOUNT}/data/_marks/any`;
  const asked = await client
    .send<Record<string, string[]>>(repeatablePost("sys/capabilities-self", { paths: [path] }))
    .catch(ignoringStatus(403));
  // A token with a rule on a mount can see it, if it is there.
  if (asked?.data[path]?.includes("create")) return false;
  const mounts = await client.get<object>("sys/mounts").catch(ignoringStatus(403));
  return mounts && `${PROPOSALS_MOUNT}/` in mounts;
}

export async function createProposalsMount(client: ServerClient): Promise<void> {
  const body = {
    type: "kv",
    options: { version: "2" },
    description: "warden's proposals and records",
  };
  await client
    .send({ method: "POST", path: `sys/mounts/${PROPOSALS_MOUNT}`, body })
    .catch(ignoringStatus(400, /already in use/));
}

/** Makes the mount if it is missing and the caller can, so that review works before any `policy apply`. */
export async function requireProposalsMount(
  client: ServerClient,
  mayPropose: boolean,
): Promise<void> {
  const hint = `ask an operator to run \`warden policy apply\`, and to grant the rules on ${PROPOSALS_MOUNT} that everyone needs`;
  const message = `this write needs review, and the token cannot leave it in ${PROPOSALS_MOUNT}`;
  const denial = new WardenError("denied", message, hint);
  if (!mayPropose) throw denial;
  if (await hasProposalsMount(client)) return;
  await createProposalsMount(client).catch((error: unknown) => {
    throw rejected(error, 403) ? denial : error;
  });
}
