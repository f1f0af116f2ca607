// The server's policies and token roles.
import type { Client } from "../client.js";
import type { RoleSettings } from "./render.js";

export const ADMIN_FOLDERS = { policy: "sys/policies/acl", role: "auth/token/roles" };

export async function policyNames(client: Client): Promise<string[]> {
  const request = { method: "LIST", path: ADMIN_FOLDERS.policy } as const;
  return (await client.withErrorContext("list policies", () => client.send<{ keys: string[] }>(request))).data
    .keys;
}

export async function readPolicy(client: Client, name: string): Promise<string | undefined> {
  return (await readSettings(client, "policy", name))?.policy as string | undefined;
}

export function readSettings(
  client: Client,
  kind: keyof typeof ADMIN_FOLDERS,
  name: string,
): Promise<RoleSettings | undefined> {
  const request = { method: "GET", path: `${ADMIN_FOLDERS[kind]}/${name}` } as const;
  return client.withErrorContext(`read the ${kind} ${name}`, () => client.getIfPresent(request));
}
