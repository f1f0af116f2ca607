import type { Catalog } from "../../../model/catalog/catalog.js";
import { dataPath, type SecretRef } from "../../../model/store.js";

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

/** No ordinary policy grants just these two, so a broad wildcard cannot make a field look public. */
export const PUBLIC_FIELD_CAPABILITIES = ["list", "patch"] as const;

/** The two policies of an unattended agent's login. */
export function agentPolicies(catalog: Pick<Catalog, "name">, agentClass?: string): string[] {
  return [BOUNDARY_POLICY, policyName("agent", catalog, agentClass)];
}

/** What issuing needs: a lane with `params` is asked with a POST. */
export function readingCapability({ params }: SecretRef): "read" | "update" {
  return params ? "update" : "read";
}

/** Where a dynamic engine describes the role that a lane issues from, if the path names one. */
export function engineRolePath({ mount, path }: SecretRef): string | undefined {
  const [, isStatic = "", role] =
    /(?:^|\/)(static-)?(?:creds|issue|sign|sts)\/([^/]+)$/.exec(path) ?? [];
  return role && `${mount}/${isStatic}roles/${role}`;
}
