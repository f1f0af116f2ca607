// What `check` makes of the reach of the caller's token. An agent's own must not reach a high-risk value.
import type { Caller } from "../model/caller.js";
import type { ServedLane } from "../model/catalog/catalog.js";
import { type CheckOutcome, failing, remark } from "../model/check-result.js";
import { mustBeBounded } from "./abilities.js";

interface Reach {
  canRead(lane: ServedLane): boolean;
  canDestroy(lane: ServedLane): boolean;
}

/** What the server's own checks must hold the caller's token to. */
export function tokenDemands(caller: Caller): { isBounded: boolean; isInSession: boolean } {
  return {
    isBounded: mustBeBounded(caller),
    isInSession: caller.kind === "agent" && !!caller.within,
  };
}

export function breachOf(
  caller: Caller,
  lane: ServedLane,
  reach: Reach | undefined,
): CheckOutcome | undefined {
  if (!reach || !mustBeBounded(caller) || lane.risk === "low") return undefined;
  if (reach.canRead(lane)) return failing("high risk, yet this agent's token can read it directly");
  if (!reach.canDestroy(lane)) return undefined;
  return failing("high risk, yet this agent's token can overwrite or destroy it");
}

/** For a lane that the token has no way to read. */
export function outOfReach(caller: Caller): CheckOutcome {
  return failing(
    mustBeBounded(caller)
      ? "neither the token nor a role of its can read it; a person may need to run `warden policy apply`"
      : "this token may not read it; if it should, ask an operator",
  );
}

/** For a low-risk lane whose secret the store remembers as high risk. */
export function riskierInStore(
  caller: Caller,
  lane: ServedLane,
  reach: Reach | undefined,
): CheckOutcome {
  const cause = "the store remembers it as high risk, whatever this catalog says";
  return mustBeBounded(caller) && reach?.canRead(lane)
    ? failing(`${cause}, yet this agent's token can read it directly`)
    : remark(`${cause}; a person lowers that with \`warden policy apply\``);
}
