import { locate, PROPOSALS_MOUNT } from "../../model/store.js";
import type { PolicyPlan } from "../../stores/openbao/policy/plan.js";

export function differenceLines({ changes, needsMount }: PolicyPlan): string[] {
  return [
    ...changes.flatMap(({ action, kind, name, removed, added }) => [
      `${action} ${kind} ${name}`,
      ...removed.map((line) => `  - ${line}`),
      ...added.map((line) => `  + ${line}`),
    ]),
    ...(needsMount ? [`create mount ${PROPOSALS_MOUNT}`] : []),
  ];
}

export function reachLines({ newGrants, withheld }: PolicyPlan): string[] {
  const grants = newGrants.map(
    ({ secret, agentClass, how }) => `  ${secret}: ${how}${agentClass ? `, for class ${agentClass}` : ""}`,
  );
  const claims = withheld.map(
    (claim) =>
      `  ${locate(claim)}: held by ${claim.catalog ? `catalog ${claim.catalog}` : "the catalog with no name"}`,
  );
  return [
    ...(grants.length > 0 ? ["", "Agents would newly reach:", ...new Set(grants)] : []),
    ...(claims.length > 0
      ? ["", "Not granted, as they belong to another catalog (--force shares them):", ...claims]
      : []),
  ];
}

export function planJson({ changes, needsMount, newGrants, withheld }: PolicyPlan): object {
  return {
    changes: [
      ...changes.map(({ kind, name, action, removed, added }) => ({ kind, name, action, removed, added })),
      ...(needsMount
        ? [{ kind: "mount", name: PROPOSALS_MOUNT, action: "create", removed: [], added: [] }]
        : []),
    ],
    newly_reached: newGrants.map(({ secret, agentClass, how }) => ({
      secret,
      class: agentClass ?? null,
      how,
    })),
    withheld: withheld.map((claim) => ({ secret: locate(claim), catalog: claim.catalog || null })),
  };
}
