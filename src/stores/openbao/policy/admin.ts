import type { Client } from "../client.js";
import { rejected } from "../failures.js";

export type Kind = "policy" | "role";
const FOLDERS = { policy: "sys/policies/acl", role: "auth/token/roles" };

/** The server's policies and token roles. */
export class Admin {
  constructor(private readonly client: Client) {}

  async policyNames(): Promise<string[]> {
    const request = { method: "LIST", path: FOLDERS.policy } as const;
    return (
      await this.client.withErrorContext("list policies", () => this.client.send<{ keys: string[] }>(request))
    ).data.keys;
  }

  async policy(name: string): Promise<string | undefined> {
    return (await this.#read<{ policy: string }>("policy", name))?.policy;
  }

  role(name: string): Promise<Record<string, unknown> | undefined> {
    return this.#read("role", name);
  }

  /** Without content, deletes it. */
  async set(kind: Kind, name: string, content: string | object | undefined): Promise<void> {
    const body = typeof content === "string" ? { policy: content } : content;
    const request = {
      method: body ? "POST" : "DELETE",
      path: `${FOLDERS[kind]}/${name}`,
      body,
      repeatable: true,
    } as const;
    await this.client.withErrorContext(`write the ${kind} ${name}`, () => this.client.send(request));
  }

  #read<Data>(kind: Kind, name: string): Promise<Data | undefined> {
    return this.client.withErrorContext(`read the ${kind} ${name}`, async () => {
      try {
        return (await this.client.send<Data>({ method: "GET", path: `${FOLDERS[kind]}/${name}` })).data;
      } catch (error) {
        if (rejected(error, 404)) return undefined;
        throw error;
      }
    });
  }
}
