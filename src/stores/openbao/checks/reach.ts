// What the caller's token can reach, from capabilities alone.
import type { ServedLane } from "../../../model/catalog.js";
import { dataPath } from "../../../model/store.js";
import { mapConcurrently } from "../../../os/concurrently.js";
import { ignoringStatus } from "../failures.js";
import { kvPath } from "../mounts.js";
import { BOUNDARY_POLICY, readingRole, type RoleKind } from "../names.js";
import { type Capabilities, type Capability, grants } from "../roles.js";
import type { OpenBaoStore } from "../store.js";

type PathAction = readonly [path: string, capability: Capability];

/** Each lets a token get around the boundary. */
const ESCAPES: readonly (readonly [...PathAction, what: string])[] = [
  ["auth/token/create", "update", "mint a child token without the boundary"],
  ["auth/token/create-orphan", "update", "mint an orphan token without the boundary"],
  [`sys/policies/acl/${BOUNDARY_POLICY}`, "update", "rewrite the boundary policy"],
  [`sys/policy/${BOUNDARY_POLICY}`, "update", "rewrite the boundary policy"],
];

const PATHS_PER_REQUEST = 250;

export interface TokenReach {
  root: boolean;
  /** Undefined when the token has no way to the value. */
  routeTo(lane: ServedLane): "directly" | "through its role" | undefined;
  canDestroy(lane: ServedLane): boolean;
  escapes: string[];
}

function destructiveActions(lane: ServedLane): PathAction[] {
  if (lane.engine === "dynamic") return [];
  const onData: PathAction[] = [
    [dataPath(lane), "update"],
    [dataPath(lane), "delete"],
  ];
  return lane.engine === "kv1"
    ? onData
    : [...onData, [kvPath(lane, "destroy"), "update"], [kvPath(lane, "metadata"), "delete"]];
}

export function findReach(
  { client, roles }: OpenBaoStore,
  lanes: readonly ServedLane[],
  mustBeBounded: boolean,
): Promise<TokenReach> {
  return client.withErrorContext("ask for its capabilities", async () => {
    // The server rebuilds a token's rules for each path that it is asked about, so ask only about those with no exact rule.
    const { root = false, exact = {} } = (await roles.exactRules().catch(ignoringStatus(403))) ?? {};
    const forbidden = mustBeBounded
      ? [...ESCAPES, ...lanes.filter(({ risk }) => risk === "high").flatMap(destructiveActions)]
      : [];
    const mintPaths = [...roles.mintPaths("delivery"), ...roles.mintPaths("lease")];
    const paths = new Set([...lanes.map(dataPath), ...mintPaths, ...forbidden.map(([path]) => path)]);
    const unknown = root ? [] : [...paths].filter((path) => !(path in exact));
    const batches = Array.from({ length: Math.ceil(unknown.length / PATHS_PER_REQUEST) }, (_, at) =>
      unknown.slice(at * PATHS_PER_REQUEST, (at + 1) * PATHS_PER_REQUEST),
    );
    const answers = await mapConcurrently(batches, (batch) => roles.capabilities(batch));
    const own = Object.assign({}, exact, ...answers) as Capabilities;
    const may = (path: string, capability: Capability): boolean => root || grants(own, path, capability);

    const readsDirectly = (lane: ServedLane): boolean => may(dataPath(lane), "read");
    const ofRole = async (role: RoleKind): Promise<Capabilities> => {
      const mintPath = roles.mintPaths(role).find((path) => may(path, "update"));
      const needed = lanes.some((lane) => readingRole(lane) === role && !readsDirectly(lane));
      return needed && mintPath !== undefined ? roles.capabilitiesOfRole(mintPath) : {};
    };
    const byRole = { ...(await ofRole("delivery")), ...(await ofRole("lease")) };
    const readsByRole = (lane: ServedLane): boolean => grants(byRole, dataPath(lane), "read");
    return {
      root,
      routeTo: (lane) =>
        readsDirectly(lane) ? "directly" : readsByRole(lane) ? "through its role" : undefined,
      canDestroy: (lane) => destructiveActions(lane).some((action) => may(...action)),
      escapes: [
        ...new Set(ESCAPES.filter(([path, capability]) => may(path, capability)).map(([, , what]) => what)),
      ],
    };
  });
}
