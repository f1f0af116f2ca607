import type { Secret } from "../../../model/secret.js";

export interface ServerRequest {
  method: "GET" | "LIST" | "POST" | "PATCH" | "DELETE";
  /** Under /v1/, not yet encoded. */
  path: string;
  query?: Record<string, string | number | undefined>;
  /** May hold Secrets, and Maps of them. */
  body?: object;
  /** In place of the caller's own. Null sends none. */
  token?: Secret | null;
  wrapTtl?: number;
  /** For the few paths that exist only outside namespaces. */
  rootNamespace?: boolean;
  /** Safe to send twice. Listing and reading are, unless this says otherwise. */
  repeatable?: boolean;
  /** A read that a standby must not answer from its own copy. */
  fresh?: boolean;
  /** Some versions of OpenBao fail this on a standby, which is then passed over for the leader. */
  needsLeader?: boolean;
  /** In place of JSON.parse. */
  parse?: (text: string) => unknown;
}

export interface ServerReply<Data = unknown> {
  data: Data;
  auth?: { client_token: string; lease_duration: number };
  wrap_info?: { token: string };
  lease_id?: string;
  lease_duration?: number;
  renewable?: boolean;
}

export function repeatablePost(path: string, body?: object, token?: Secret): ServerRequest {
  return { method: "POST", path, body, token, repeatable: true };
}

export function isRepeatable({ method, repeatable }: ServerRequest): boolean {
  return repeatable ?? (method === "GET" || method === "LIST");
}
