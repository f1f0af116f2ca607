// Whether one lane would deliver, as far as that shows without reading a value.
import { hostsOf, type ServedLane, variablesOf } from "../model/catalog/catalog.js";
import { type CheckOutcome, failing, ok, remark } from "../model/check-result.js";
import { explain, hasCode, ignoring } from "../model/errors.js";
import { describeTaint, needsAttention } from "../model/history/taint.js";
import type { History } from "../model/remembered.js";
import { hasVersions } from "../model/source.js";
import { isPublicField } from "../rules/access.js";
import { outOfReach, riskierInStore } from "../rules/boundary.js";
import { commandToBringHome, isOptional, isStrayed, STRAYED } from "../rules/personal.js";
import { APPROVE_COMMAND } from "../rules/widening.js";
import type { TokenReach } from "../stores/openbao/checks/reach.js";
import { bindingsOf } from "./access/bound.js";
import type { Call } from "./call.js";

interface Inspection {
  /** Absent for a lane that is not on a server. */
  reach: TokenReach | undefined;
  /** How many lanes are being checked. */
  laneCount: number;
}

export async function usabilityOf(
  call: Call,
  lane: ServedLane,
  inspection: Inspection,
): Promise<CheckOutcome> {
  const { reach } = inspection;
  const obstacle = reach?.obstacleTo(lane);
  if (obstacle) return failing(obstacle);
  const way = reach ? reach.routeTo(lane) : "directly";
  if (!way) return outOfReach(call.caller);
  const unsent = variablesOf(lane).flatMap(([name, field]) =>
    hostsOf(lane, field)?.length === 0 ? name : [],
  );
  if (unsent.length > 0)
    return failing(
      `${unsent.join(", ")} goes to no host until a person runs \`${APPROVE_COMMAND}\``,
    );
  if (isStrayed(await call.catalog(), lane))
    return remark(`${STRAYED}; their owner runs \`${commandToBringHome(lane)}\``);

  const delivers = `${lane.risk} risk, ${lane.hosts ? "bound to its hosts, and read" : "delivered"} ${way}`;
  try {
    return await checkStored(call, lane, inspection, delivers);
  } catch (error) {
    if (hasCode(error, "denied"))
      return remark(`${delivers}; the token may not read its metadata, to show that it exists`);
    return failing(explain(error).message);
  }
}

async function checkStored(
  call: Call,
  lane: ServedLane,
  inspection: Inspection,
  delivers: string,
): Promise<CheckOutcome> {
  const { reach, laneCount } = inspection;
  const required = variablesOf(lane).filter(([variable]) => !isOptional(lane, variable));
  const needsNone = ok(`${delivers}; it needs no value of its own`);
  if (reach && required.length === 0) return needsNone;
  if (reach && !hasVersions(lane)) return reach.checkUnversioned(lane, delivers);

  const history = await call.stores.history(lane, { oneOf: laneCount });
  const current = history?.versions.find(({ version }) => version === history.currentVersion);
  if (!history || current?.state !== "readable") {
    if (required.length === 0) return needsNone;
    return failing(
      current
        ? `version ${current.version} is ${current.state}`
        : "nothing is stored yet; see `warden put`",
    );
  }
  const versions = await call.stores.versionsOf(lane);
  const stored =
    reach?.mayListFields === false
      ? undefined
      : await versions.fieldNames().catch(ignoring("denied"));
  const lacking = required.flatMap(([variable, field]) =>
    stored?.includes(field) === false ? variable : [],
  );
  if (lacking.length > 0) return failing(`no value for ${lacking.join(", ")}; see \`warden set\``);
  return (
    (await checkRemembered(call, lane, history, inspection, delivers)) ??
    ok(`${delivers}, version ${current.version}${stored ? "" : "; its fields could not be listed"}`)
  );
}

/** Undefined where the ledger agrees with the catalog, and has no open taint. */
async function checkRemembered(
  call: Call,
  lane: ServedLane,
  history: History,
  { reach }: Inspection,
  delivers: string,
): Promise<CheckOutcome | undefined> {
  if (lane.risk === "low" && history.storedAsHighRisk)
    return riskierInStore(call.caller, lane, reach);
  const taint = describeTaint(lane, history);
  if (needsAttention(taint)) return remark(`${delivers}, but ${taint.state}; see \`warden taint\``);
  const unrecorded = (lane.public ?? []).filter((field) => !isPublicField(lane, history, field));
  if (unrecorded.length > 0)
    return remark(
      `${delivers}; masked until a person runs \`warden policy apply\`: ${unrecorded.join(", ")}`,
    );
  const ledger = await call.stores.ledgerOf(lane);
  const bound = await bindingsOf(call, lane, await ledger.hostsOf(lane, history));
  const waiting = [...bound.heldBack, ...bound.unrecorded].join(", ");
  if (!waiting) return undefined;
  return remark(
    `${delivers}; until a person runs \`warden policy apply\`, the recorded hosts differ for ${waiting}`,
  );
}
