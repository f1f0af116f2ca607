import type { Applied } from "../../broker/policy/policy.js";
import { locate, PROPOSALS_MOUNT } from "../../model/store.js";
import { shellWord } from "../../text/text.js";

type Plan = NonNullable<Applied["plan"]>;

const catalogNamed = (name: string): string =>
  name ? `catalog ${name}` : "the catalog with no name";

export function differenceLines({ changes, needsMount }: Plan): string[] {
  return [
    ...changes.flatMap(({ action, kind, name, removed, added }) => [
      `${action} ${kind} ${name}`,
      ...removed.map((line) => `  - ${line}`),
      ...added.map((line) => `  + ${line}`),
    ]),
    ...(needsMount ? [`create mount ${PROPOSALS_MOUNT}`] : []),
  ];
}

export const section = (title: string, lines: Iterable<string>): string[] => {
  const distinct = [...new Set(lines)].map((line) => `  ${line}`);
  return distinct.length > 0 ? ["", title, ...distinct] : [];
};

export function reachLines({ newGrants = [], withheld = [] }: Plan): string[] {
  return [
    ...section(
      "Agents would newly reach:",
      newGrants.map(
        ({ secret, agentClass, how }) =>
          `${secret}: ${how}${agentClass ? `, for class ${agentClass}` : ""}`,
      ),
    ),
    ...section(
      "Not granted, as they belong to another catalog (--force shares them):",
      withheld.map((claim) => `${locate(claim)}: held by ${catalogNamed(claim.catalog)}`),
    ),
  ];
}

export function formerNameLines({ formerNames = [] }: Plan): string[] {
  return section(
    "The same lanes are still granted under another name. Remove it; or, if it is another project's, give these lanes other ids:",
    formerNames.map(
      (name) => `${catalogNamed(name)}: warden policy remove --name ${shellWord(name)}`,
    ),
  );
}

/** Tokens from a role that issued them to agents stay valid when it goes. */
export function revocationLines({ changes }: Plan): string[] {
  return section(
    "Agents' tokens from a deleted role last until they expire. End them now with:",
    changes
      .filter(
        ({ kind, action, name }) =>
          kind === "role" && action === "delete" && name.startsWith("warden-agent"),
      )
      .map(({ name }) => `bao lease revoke -sync -prefix auth/token/create/${name}/`),
  );
}

export function planJson({
  changes,
  needsMount,
  newGrants = [],
  withheld = [],
  formerNames = [],
}: Plan): object {
  return {
    changes: [
      ...changes.map(({ kind, name, action, removed, added }) => ({
        kind,
        name,
        action,
        removed,
        added,
      })),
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
    former_names: formerNames,
  };
}
