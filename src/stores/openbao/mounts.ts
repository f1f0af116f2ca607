import { usageError, WardenError } from "../../model/errors.js";
import { dataPath, locate, type SecretRef } from "../../model/store.js";
import type { Client } from "./client.js";
import { rejected } from "./failures.js";

interface Mount {
  type: string;
  options: { version?: string } | null;
}

/** Any token with a grant under the mount may ask. To others it looks absent. */
export async function findMount(client: Client, path: string): Promise<Mount | undefined> {
  try {
    return (await client.send<Mount>({ method: "GET", path: `sys/internal/ui/mounts/${path}` })).data;
  } catch (error) {
    if ([400, 403, 404].some((status) => rejected(error, status))) return undefined;
    throw error;
  }
}

export function wrongEngine(ref: SecretRef): WardenError {
  return new WardenError(
    "catalog",
    `${locate(ref)} is not on a ${ref.engine} engine`,
    "correct the lane's `mount` and `engine`",
  );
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
  if (ref.engine === "kv2") return [ref.mount, endpoint, ref.path].filter(Boolean).join("/");
  throw usageError(
    `${locate(ref)} is on a ${ref.engine} engine, which keeps no versions or metadata`,
    "this needs KV v2",
  );
}

export function writablePath(ref: SecretRef): string {
  if (ref.engine !== "dynamic") return dataPath(ref);
  throw usageError(`${locate(ref)} gives leased credentials, and cannot be written`, "use `warden access`");
}
