// What the caller's token can reach, without reading a value.
import type { ServedLane } from "../../../model/catalog/catalog.js";
import type { CheckOutcome } from "../../../model/check-result.js";
import { explain, hasCode } from "../../../model/errors.js";
import { dataPath } from "../../../model/store.js";
import { MANY_SECRETS, readingCapability, readingRole, type RoleKind } from "../access/names.js";
import { type Capabilities, type Capability, grants, parseRules, roleOf } from "../access/roles.js";
import { ignoringStatus } from "../connection/failures.js";
import { kvPath } from "../kv/mounts.js";
import type { OpenBaoStore } from "../store.js";
import { Escapes } from "./escapes.js";
import { allowsParameters, parameterRuleIn } from "./parameters.js";
import { checkSource } from "./source.js";

type PathAction = readonly [path: string, capability: Capability];

const OTHER_PARAMS =
  "the policy allows other `params` than these; a person may need to run `warden policy apply`";

export interface TokenReach {
  root: boolean;
  /** Undefined when the token has no way to the value. */
  routeTo(lane: ServedLane): "directly" | "through its role" | undefined;
  /** Why that way would fail all the same. */
  obstacleTo(lane: ServedLane): string | undefined;
  canRead(lane: ServedLane): boolean;
  canDestroy(lane: ServedLane): boolean;
  escapes: string[];
  /** A bounded token lists fields through its role, which a large class is not granted. */
  mayListFields: boolean;
  /** For a lane with no versions to look at. `delivers` starts the text for one that may work. */
  checkUnversioned(lane: ServedLane, delivers: string): Promise<CheckOutcome>;
}

function destructiveActions(lane: ServedLane): PathAction[] {
  if (lane.engine === "dynamic") return [];
  const onData = (["update", "patch", "delete"] as const).map((capability): PathAction => [
    dataPath(lane),
    capability,
  ]);
  return lane.engine === "kv1"
    ? onData
    : [...onData, [kvPath(lane, "destroy"), "update"], [kvPath(lane, "metadata"), "delete"]];
}

/** With `bounded`, all the lanes that the token must be kept from, it also looks for ways around the boundary. */
export function findReach(
  store: OpenBaoStore,
  lanes: readonly ServedLane[],
  bounded: readonly ServedLane[] | undefined,
): Promise<TokenReach> {
  const { client, roles } = store;
  return client.withErrorContext("ask for its capabilities", async () => {
    // The server rebuilds a token's rules for each path that it is asked about, so ask only about those with no exact rule.
    const rules = await roles.rules().catch(ignoringStatus(403));
    const { root = false, exact = {}, globs = {} } = rules ?? {};
    const mintPaths = [...roles.mintPaths("delivery"), ...roles.mintPaths("lease")];
    const escapes =
      bounded && new Escapes({ exact, globs }, bounded, mintPaths.slice(0, 1).map(roleOf));
    const destructive =
      bounded?.filter(({ risk }) => risk === "high").flatMap(destructiveActions) ?? [];
    const paths = new Set([
      ...(bounded ?? lanes).map(dataPath),
      ...mintPaths,
      ...destructive.map(([path]) => path),
      ...(escapes?.paths() ?? []),
    ]);
    const unknown = root ? [] : [...paths].filter((path) => !(path in exact));
    const own: Capabilities = { ...exact, ...(await roles.capabilities(unknown)) };
    const may = (path: string, capability: Capability): boolean =>
      root || grants(own, path, capability);

    const readsDirectly = (lane: ServedLane): boolean =>
      may(dataPath(lane), readingCapability(lane));
    const mintFailures = new Map<RoleKind, string>();
    const ofRole = async (role: RoleKind): Promise<string> => {
      const mintPath = roles.mintPaths(role).find((path) => may(path, "update"));
      const needed = lanes.some((lane) => readingRole(lane) === role && !readsDirectly(lane));
      if (!needed || mintPath === undefined) return "";
      const minting = roles.tryMinting(mintPath).catch((error: unknown) => {
        if (!hasCode(error, "denied")) throw error;
        mintFailures.set(role, `${explain(error).message}; ${error.hint}`);
      });
      return (await Promise.all([roles.policyOfRole(mintPath), minting]))[0];
    };
    const [delivery, lease] = await Promise.all([ofRole("delivery"), ofRole("lease")]);
    const byRole = parseRules(`${delivery}\n${lease}`);
    const readsByRole = (lane: ServedLane): boolean =>
      grants(byRole, dataPath(lane), readingCapability(lane));
    const refusesParams = (lane: ServedLane, params: Record<string, string>): boolean =>
      !allowsParameters(
        readsDirectly(lane)
          ? rules?.ruleOn(dataPath(lane))
          : parameterRuleIn(lease, dataPath(lane)),
        params,
      );
    return {
      root,
      routeTo: (lane) =>
        readsDirectly(lane) ? "directly" : readsByRole(lane) ? "through its role" : undefined,
      obstacleTo: (lane) =>
        (readsDirectly(lane) ? undefined : mintFailures.get(readingRole(lane))) ??
        (lane.params && refusesParams(lane, lane.params) ? OTHER_PARAMS : undefined),
      canRead: (lane) =>
        readsDirectly(lane) ||
        (lane.engine === "dynamic" &&
          (["read", "update"] as const).some((each) => may(dataPath(lane), each))),
      canDestroy: (lane) => destructiveActions(lane).some((action) => may(...action)),
      escapes: escapes?.found(own) ?? [],
      mayListFields: !bounded || lanes.length <= MANY_SECRETS,
      checkUnversioned: (lane, delivers) => checkSource(store, lane, delivers),
    };
  });
}
