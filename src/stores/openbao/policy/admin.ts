// The server's policies and token roles.
import type { Client } from "../client.js";
import { ignoringStatus } from "../failures.js";
import type { RoleSettings } from "./render.js";

export const ADMIN_FOLDERS = { policy: "sys/policies/acl", role: "auth/token/roles" };

export async function policyNames(client: Client): Promise<string[]> {
  const list = (): Promise<{ keys: string[] }> => client.get(ADMIN_FOLDERS.policy, { method: "LIST" });
  return (await client.withErrorContext("list policies", list)).keys;
}

export async function readPolicy(client: Client, name: string): Promise<string | undefined> {
  return (await readSettings(client, "policy", name))?.policy as string | undefined;
}

export function readSettings(
  client: Client,
  kind: keyof typeof ADMIN_FOLDERS,
  name: string,
): Promise<RoleSettings | undefined> {
  return client.withErrorContext(`read the ${kind} ${name}`, () =>
    client.get<RoleSettings>(`${ADMIN_FOLDERS[kind]}/${name}`).catch(ignoringStatus(404)),
  );
}
