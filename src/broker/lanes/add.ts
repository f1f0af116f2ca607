import { editCatalog } from "../../catalog/edit.js";
import { checkEntry } from "../../catalog/entry.js";
import { assess, type Assessment, isCopy } from "../../catalog/search/novelty.js";
import { openGate } from "../../config/novelty.js";
import type { Context } from "../../context.js";
import type { Lane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import type { Entry } from "../../yaml/render.js";
import { draftKeys, policyToWait, secretToWait, sharesSecret } from "./admission.js";

export interface Addition extends Assessment {
  /** The new lane, or for a duplicate the one that is already there. */
  lane: Lane;
  /** Why an agent's lane waits for a person, whatever the verdict. */
  waits?: string;
}

const SKIPPED: Assessment = { verdict: "unknown", similarity: null, nearest: [] };

export async function addLane(context: Context, asked: Entry, force: boolean): Promise<Addition> {
  const isAgent = context.caller.kind === "agent";
  const entry = isAgent ? { ...asked, risk: "high", public: undefined } : asked;
  const catalog = await context.catalog();
  const lane = checkEntry(entry, catalog.store);
  const gate = force ? undefined : await openGate(context);
  const judge = async (lanes: readonly Lane[]): Promise<Assessment> => {
    const namesake = lanes.find(({ id }) => id === lane.id);
    // The same request again, while its draft waits.
    if (gate && namesake && isCopy(lane, namesake))
      return { verdict: "duplicate", similarity: 1, nearest: [lane.id] };
    const assessment = gate ? await assess(lane, lanes, gate) : SKIPPED;
    if (!namesake || assessment.verdict === "duplicate") return assessment;
    throw new WardenError(
      "conflict",
      `there is already a lane named ${lane.id}`,
      `see it with \`warden show ${lane.id}\`, or choose another --id`,
    );
  };

  // The assessor and the store may be slow, so they are asked before the lock is taken.
  let assessment = await judge(catalog.lanes);
  let waits: string | undefined;
  if (assessment.verdict !== "duplicate") {
    waits = (await policyToWait(context, lane)) ?? (await secretToWait(context, lane));
    await editCatalog(context, async (latest, hasChanged) => {
      if (hasChanged) assessment = await judge(latest.lanes);
      if (hasChanged && isAgent) waits ??= sharesSecret(latest, lane);
      const { verdict, similarity, nearest } = assessment;
      if (verdict === "duplicate") return undefined;
      const reason =
        waits ?? (verdict === "overlap" ? "it overlaps another lane" : entry.status && "added as a draft");
      if (typeof reason !== "string") return { add: [entry] };
      const score = similarity === null ? {} : { similarity, nearest };
      return { add: [{ ...entry, ...draftKeys(context, { reason, verdict, ...score }) }] };
    });
  }
  const isDuplicate = assessment.verdict === "duplicate";
  if (force) {
    const override = { event: "override", lane: lane.id, rule: "novelty" } as const;
    context.audit({ ...override, mode: "add", outcome: "ok" });
    await (await import("../../audit/notify.js")).notifyOperator(context, override);
  }
  context.audit({
    event: "catalog",
    mode: "add",
    outcome: isDuplicate ? "duplicate" : waits ? "queued" : "ok",
    lane: lane.id,
  });
  const id = isDuplicate ? assessment.nearest[0] : lane.id;
  return {
    ...assessment,
    lane: catalog.lanes.find((known) => known.id === id) ?? lane,
    waits: isDuplicate ? undefined : waits,
  };
}
