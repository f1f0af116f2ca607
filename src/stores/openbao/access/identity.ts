import type { Identity } from "../../../model/store.js";
import type { ServerClient } from "../connection/client.js";
import { BOUNDARY_POLICY } from "./names.js";

interface TokenData {
  entity_id: string;
  display_name: string;
  path: string;
  meta: { username?: string } | null;
  policies: string[];
  identity_policies?: string[];
  /** Seconds left, or 0 for a token that never expires. */
  ttl: number;
  type: string;
  num_uses: number;
}

export function lookUpToken(client: ServerClient): Promise<TokenData> {
  return client.get("auth/token/lookup-self");
}

export async function identify(client: ServerClient): Promise<Identity | undefined> {
  const data = await lookUpToken(client);
  // One person can hold any number of tokens, named as they like. Only an entity tells people apart.
  if (!data.entity_id) return undefined;
  const entity = await client
    .get<{ name: string }>(`identity/entity/id/${data.entity_id}`)
    .catch(() => undefined);
  // A child token inherits the entity, but its maker chooses the rest.
  const isChild = data.path.startsWith("auth/token/");
  const fromLogin = isChild ? [] : [data.meta?.username, data.display_name];
  const isBounded = [...data.policies, ...(data.identity_policies ?? [])].includes(BOUNDARY_POLICY);
  return {
    isUnattended:
      (await client.credential())?.loginSeconds !== undefined || (isBounded && !isChild),
    id: data.entity_id,
    names: [...fromLogin, entity?.name, data.entity_id].filter((name) => name !== undefined),
  };
}
