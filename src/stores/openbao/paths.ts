import { WardenError } from "../../model/errors.js";
import { dataPath, locate, type SecretRef } from "../../model/store.js";

/** An endpoint that only KV v2 has. */
export function kvPath(
  ref: SecretRef,
  endpoint: "metadata" | "subkeys" | "delete" | "undelete" | "destroy",
): string {
  if (ref.engine === "kv2") return [ref.mount, endpoint, ref.path].filter(Boolean).join("/");
  throw new WardenError(
    "usage",
    `${locate(ref)} is on a ${ref.engine} engine, which keeps no versions or metadata`,
    "this needs KV v2",
  );
}

export function writablePath(ref: SecretRef): string {
  if (ref.engine !== "dynamic") return dataPath(ref);
  throw new WardenError(
    "usage",
    `${locate(ref)} gives leased credentials, and cannot be written`,
    "use `warden access`",
  );
}
