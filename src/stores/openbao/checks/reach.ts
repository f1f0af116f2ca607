// What the caller's token can reach, from capabilities alone.
import type { ServedLane } from "../../../model/catalog.js";
import { dataPath } from "../../../model/store.js";
import { mapConcurrently } from "../../../os/concurrently.js";
import { rejected } from "../failures.js";
import { kvPath } from "../mounts.js";
import { BOUNDARY_POLICY } from "../names.js";
import { type Capabilities, type Capability, grants } from "../roles.js";
import type { OpenBaoStore } from "../store.js";

type Power = readonly [path: string, capability: Capability];

/** Each lets a token get out from under the boundary. */
const ESCAPES: readonly (readonly [...Power, what: string])[] = [
  ["auth/token/create", "update", "mint a child token without the boundary"],
  ["auth/token/create-orphan", "update", "mint an orphan token without the boundary"],
  [`sys/policies/acl/${BOUNDARY_POLICY}`, "update", "rewrite the boundary policy"],
  [`sys/policy/${BOUNDARY_POLICY}`, "update", "rewrite the boundary policy"],
];

const PATHS_PER_REQUEST = 250;

export interface Access {
  root: boolean;
  /** Undefined when the token has no way to the value. */
  routeTo(lane: ServedLane): "directly" | "through its role" | undefined;
  canDestroy(lane: ServedLane): boolean;
  escapes: string[];
}

function destructivePowers(lane: ServedLane): Power[] {
  if (lane.engine === "dynamic") return [];
  const onData: Power[] = [
    [dataPath(lane), "update"],
    [dataPath(lane), "delete"],
  ];
  return lane.engine === "kv1"
    ? onData
    : [...onData, [kvPath(lane, "destroy"), "update"], [kvPath(lane, "metadata"), "delete"]];
}

export function findAccess(
  { client, roles }: OpenBaoStore,
  lanes: readonly ServedLane[],
  mustBeBounded: boolean,
): Promise<Access> {
  return client.withErrorContext("ask for its capabilities", async () => {
    // The server rebuilds a token's rules for each path that it is asked about, so ask only about those with no exact rule.
    const { root, capabilities: exact } = await roles.exactRules().catch((error: unknown) => {
      if (rejected(error, 403)) return { root: false, capabilities: {} };
      throw error;
    });
    const mintPaths = { delivery: roles.mintPaths("delivery"), lease: roles.mintPaths("lease") };
    const forbidden = mustBeBounded
      ? [...ESCAPES, ...lanes.filter(({ risk }) => risk === "high").flatMap(destructivePowers)]
      : [];
    const paths = new Set([
      ...lanes.map(dataPath),
      ...Object.values(mintPaths).flat(),
      ...forbidden.map(([path]) => path),
    ]);
    const unknown = root ? [] : [...paths].filter((path) => !(path in exact));
    const batches = Array.from({ length: Math.ceil(unknown.length / PATHS_PER_REQUEST) }, (_, at) =>
      unknown.slice(at * PATHS_PER_REQUEST, (at + 1) * PATHS_PER_REQUEST),
    );
    const own = Object.assign(
      {},
      exact,
      ...(await mapConcurrently(batches, (batch) => roles.capabilities(batch))),
    ) as Capabilities;
    const may = (path: string, capability: Capability): boolean => root || grants(own, path, capability);

    const ofRole = async (dynamic: boolean): Promise<Capabilities> => {
      const mintPath = mintPaths[dynamic ? "lease" : "delivery"].find((path) => may(path, "update"));
      const needed = lanes.some(
        (lane) => (lane.engine === "dynamic") === dynamic && !may(dataPath(lane), "read"),
      );
      return needed && mintPath !== undefined ? roles.capabilitiesOfRole(mintPath) : {};
    };
    const byRole = { ...(await ofRole(false)), ...(await ofRole(true)) };
    return {
      root,
      routeTo: (lane) =>
        may(dataPath(lane), "read")
          ? "directly"
          : grants(byRole, dataPath(lane), "read")
            ? "through its role"
            : undefined,
      canDestroy: (lane) => destructivePowers(lane).some((power) => may(...power)),
      escapes: [
        ...new Set(ESCAPES.filter(([path, capability]) => may(path, capability)).map(([, , what]) => what)),
      ],
    };
  });
}
