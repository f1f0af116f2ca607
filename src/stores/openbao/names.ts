import type { Catalog } from "../../model/catalog.js";
import { dataPath, type SecretRef } from "../../model/store.js";
import type { Env } from "../../os/folders.js";
import { which } from "../../os/which.js";

export const BOUNDARY_POLICY = "agent-high-risk-boundary";

/** Token roles that act for an agent. Each has a policy of the same name. */
export type RoleKind = "delivery" | "lease" | "mark" | "write" | "report";

export function readingRole({ engine }: SecretRef): RoleKind {
  return engine === "dynamic" ? "lease" : "delivery";
}

/** From this many secrets on, reading all their metadata is worth a role of its own. */
export const MANY_SECRETS = 20;

export function policyName(
  kind: RoleKind | "agent" | "metadata",
  catalog: Pick<Catalog, "name">,
  agentClass?: string,
): string {
  return ["warden", kind, catalog.name, agentClass].filter(Boolean).join("-");
}

/** First undefined, for agents of any class that the catalog does not name, then each class that it names. */
export function agentClasses({ lanes }: Pick<Catalog, "lanes">): (string | undefined)[] {
  const named = lanes.flatMap((lane) => ("agents" in lane && lane.agents) || []);
  return [undefined, ...[...new Set(named)].sort()];
}

/**
 * `policy apply` records a public field as a rule on this path, which nothing serves. Agents cannot
 * edit it, it suits every engine, and the answer comes with the capabilities that a delivery asks for anyway.
 */
export function publicFieldPath(ref: SecretRef, field: string): string {
  return `warden-public/${dataPath(ref)}/${Buffer.from(field).toString("hex")}`;
}

/** A pair that no ordinary glob grants, so that a broad policy cannot pass for the record. */
export const PUBLIC_FIELD_CAPABILITIES = ["list", "patch"] as const;

/** The command that prints a bounded token. By a role, so that it takes no `sudo` and inherits none of its maker's identity. */
export function agentTokenCommand(catalog: Pick<Catalog, "name">, agentClass?: string, cli = "bao"): string {
  const name = policyName("agent", catalog, agentClass);
  return `${cli} token create -field=token -ttl=8h -role=${name} -policy=${BOUNDARY_POLICY} -policy=${name}`;
}

/** The one of the server's two clients that is installed, for commands that a person is to run. */
export function storeProgram(env: Env, cwd: string): string | undefined {
  return ["bao", "vault"].find((program) => which(program, env, cwd));
}
