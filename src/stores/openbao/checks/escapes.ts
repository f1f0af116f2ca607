// The ways around the boundary that a token's own rules could open.
import type { ServedLane } from "../../../model/catalog/catalog.js";
import { PROPOSALS_MOUNT } from "../../../model/store.js";
import { BOUNDARY_POLICY } from "../access/names.js";
import { type Capabilities, type Capability, grants, type Rules } from "../access/roles.js";

const CHANGES: Capability[] = ["create", "update", "patch", "delete"];
/** A name that no rule is likely to have, so that only a wildcard matches it. */
const ANY = "warden-check-any-name";
const PROBED_DEPTHS = 4;
/** The server rebuilds a token's rules for each path that it is asked about. */
const MOST_PROBED_FOLDERS = 8;

type Probe = readonly [path: string, capabilities: readonly Capability[], what: string];

const POLICY_PATH = /^sys\/(policies\/acl|policy)\//;

/** `roles` are those that the token's class has. */
function probesFor(roles: readonly string[]): Probe[] {
  const onPolicy = (name: string, what: string): Probe[] =>
    ["sys/policies/acl", "sys/policy"].map((folder) => [`${folder}/${name}`, CHANGES, what]);
  const records = "change warden's records of taint and limits";
  return [
    ["auth/token/create", ["update"], "mint a child token without the boundary"],
    ["auth/token/create-orphan", ["update"], "mint an orphan token without the boundary"],
    ...onPolicy(BOUNDARY_POLICY, "rewrite or delete the boundary policy"),
    ...onPolicy("default", "change policies"),
    ...roles.map((role): Probe => [
      `auth/token/roles/${role}`,
      CHANGES,
      "change its own token roles",
    ]),
    [`identity/entity/id/${ANY}`, ["update", "patch"], "give itself policies through its entity"],
    [
      `identity/group/name/${ANY}`,
      ["create", "update", "patch"],
      "give itself policies through a group",
    ],
    [`${PROPOSALS_MOUNT}/metadata/_marks/${ANY}`, ["delete"], records],
    [`${PROPOSALS_MOUNT}/metadata/_applied/${ANY}`, CHANGES, records],
  ];
}

/** Where a secret that has no lane yet could appear: each mount, and the first folders of its lanes. */
function unlistedPaths(lanes: readonly ServedLane[]): { roots: string[]; probes: string[] } {
  const rootOf = ({ engine, mount }: ServedLane): string =>
    engine === "kv2" ? `${mount}/data/` : `${mount}/`;
  const stored = lanes.filter(({ engine }) => engine !== "dynamic");
  const roots = [...new Set(stored.map(rootOf))];
  const folders = new Set(stored.map((lane) => rootOf(lane) + lane.path.replace(/[^/]*$/, "")));
  const deeper = (root: string): string[] =>
    Array.from({ length: PROBED_DEPTHS }, (_, depth) => root + `${ANY}/`.repeat(depth));
  const probes = [...roots.flatMap(deeper), ...[...folders].slice(0, MOST_PROBED_FOLDERS)];
  return { roots, probes: [...new Set(probes)].map((folder) => folder + ANY) };
}

export class Escapes {
  readonly #probes: Probe[];
  readonly #unlisted: ReturnType<typeof unlistedPaths>;

  constructor(
    private readonly rules: Pick<Rules, "exact" | "globs">,
    lanes: readonly ServedLane[],
    roles: readonly string[],
  ) {
    this.#probes = probesFor(roles);
    this.#unlisted = unlistedPaths(lanes);
  }

  /** The paths whose capabilities `found` needs. */
  paths(): string[] {
    return [...this.#probes.map(([path]) => path), ...this.#unlisted.probes];
  }

  /** Each completes "the token can ...". */
  found(own: Capabilities): string[] {
    const { exact, globs } = this.rules;
    const hasAny = (rules: Capabilities, path: string, wanted: readonly Capability[]): boolean =>
      wanted.some((capability) => grants(rules, path, capability));
    const changesPolicies = [exact, globs].some((rules) =>
      Object.keys(rules).some((path) => POLICY_PATH.test(path) && hasAny(rules, path, CHANGES)),
    );
    const reaches: Capability[] = ["read", ...CHANGES];
    const { roots, probes } = this.#unlisted;
    const stars = Object.keys(globs).filter(
      (glob) =>
        hasAny(globs, glob, reaches) &&
        roots.some((root) => root.startsWith(glob) || glob.startsWith(root)),
    );
    // The server does not list rules with a +, so those show only by what they match.
    const others = probes.filter(
      (path) => hasAny(own, path, reaches) && !stars.some((glob) => path.startsWith(glob)),
    );
    const wildcards = [
      ...stars.map((glob) => `${glob}*`),
      ...others.slice(0, 1).map((path) => path.replaceAll(ANY, "+")),
    ];
    return [
      ...new Set([
        ...this.#probes
          .filter(([path, wanted]) => hasAny(own, path, wanted))
          .map(([, , what]) => what),
        ...(changesPolicies ? ["change policies"] : []),
        ...wildcards.map(
          (wildcard) => `reach any secret that has no lane, by the wildcard ${wildcard}`,
        ),
      ]),
    ];
  }
}
