// What a session refuses, and what it reads ahead.
import type { Caller } from "../model/caller.js";
import type { ServedLane } from "../model/catalog/catalog.js";
import { type Objection, WardenError } from "../model/errors.js";
import { isLeased } from "../model/source.js";
import { objectToUse } from "./access.js";
import { refusal } from "./caller.js";

export function objectToNesting(caller: Caller): Objection {
  if (caller.kind === "person" || !caller.within) return undefined;
  const hint = "ask a person to run this in their own terminal";
  return refusal(caller, "a session cannot be started or approved from inside one", hint);
}

/** A caller gains no catalog by naming it, or by going to its folder. */
export function refusalOfOtherCatalog(served: readonly string[], asked: string): WardenError {
  const hint = "use its lanes, or ask a person to start a session beside the other catalog";
  const message = `this session serves only ${served.join(", ")}, and not ${asked}`;
  return new WardenError("refused", message, hint);
}

/** Whether a session reads a server's lane before anyone asks. A draft needs no approval, so it may name any path. */
export function isReadAhead(lane: ServedLane, wasOnThisMachine: boolean): boolean {
  if (isLeased(lane) || lane.status === "draft") return false;
  return wasOnThisMachine || lane.agents?.length !== 0;
}

interface RouteFacts {
  /** The pinned variables that the harness has changed. */
  moved: string[];
  /** Whether the filter relayed the tool call. Absent for a prompt. */
  wasRelayed?: boolean;
}

/** Why a prompt or a tool call must stop, if it must. */
export function whyUnfiltered({ moved, wasRelayed }: RouteFacts): string | undefined {
  if (moved.length === 0 && wasRelayed !== false) return undefined;
  const cause =
    moved.length > 0
      ? `a setting has changed ${moved.join(", ")}, so model requests may bypass warden's filter`
      : "this tool call did not come through warden's filter";
  return `warden: stopped, since ${cause}, and a secret could reach the model. Tell the user to remove whatever redirects the model's requests, and to start \`warden session\` again.`;
}

/** An agent can add a draft for any path. With the person's token, that would show it any secret's metadata. */
export function objectToMetadata(caller: Caller, lane: ServedLane): Objection {
  const isOnPersonsToken = caller.kind === "agent" && caller.within !== undefined;
  return isOnPersonsToken && lane.status === "draft" ? objectToUse(caller, lane) : undefined;
}
