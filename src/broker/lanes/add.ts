import { checkEntry } from "../../catalog/entry.js";
import { assess, type Assessment, isCopy, type NoveltyGate } from "../../catalog/search/novelty.js";
import { localAssessor } from "../../catalog/search/word-vectors.js";
import {
  type Catalog,
  hasServer,
  isServed,
  type Lane,
  lanesOn,
  type ServedLane,
} from "../../model/catalog/catalog.js";
import { ignoring, WardenError } from "../../model/errors.js";
import { locate } from "../../model/store.js";
import { draftReason, forcedKeys, laneWaitsAsShared, whyStricter } from "../../rules/new-lanes.js";
import type { YamlMapping } from "../../yaml/render.js";
import type { Call } from "../call.js";
import { recordOverride } from "../notify.js";
import { spendBudget } from "../write/budget.js";
import { draftKeys, policyToWait, secretToWait } from "./admission.js";
import { boundaryNote, nextStep } from "./usage.js";

export interface Addition extends Assessment {
  /** The new lane, or for a duplicate the one that is already there. */
  lane: Lane;
  next: string;
  /** It waits for a person, whatever the verdict. */
  waits: boolean;
  remarks: string[];
}

const SKIPPED: Assessment = { verdict: "unknown", similarity: null, nearest: [] };

export async function addLane(
  call: Call,
  { entry: asked, force }: { entry: YamlMapping; force: boolean },
): Promise<Addition> {
  const entry: YamlMapping = { ...asked, ...forcedKeys(call.caller) };
  const catalog = await call.catalog();
  const wanted = checkEntry(entry, catalog.store);
  const gate = force ? undefined : await openGate(call);
  const compareWith = async ({ lanes }: Catalog): Promise<Assessment> => {
    const sameId = lanes.find(({ id }) => id === wanted.id);
    // The same request again, while its draft waits.
    if (gate && sameId && isCopy(wanted, sameId))
      return { verdict: "duplicate", similarity: 1, nearest: [wanted.id] };
    const assessment = gate ? await assess(wanted, lanes, gate) : SKIPPED;
    if (!sameId || assessment.verdict === "duplicate") return assessment;
    const hint = `see it with \`warden show ${wanted.id}\`, or choose another --id`;
    throw new WardenError("conflict", `there is already a lane named ${wanted.id}`, hint);
  };

  // The assessor and the store may be slow, so they are asked before the lock is taken.
  let assessment = await compareWith(catalog);
  let waits: string | undefined;
  if (assessment.verdict !== "duplicate") {
    waits = (await policyToWait(call, wanted)) ?? (await secretToWait(call, wanted));
    waits ??= (await spendBudget(call)).wait?.reason;
    await call.editCatalog(async (latest) => {
      if (latest !== catalog) {
        assessment = await compareWith(latest);
        waits ??= laneWaitsAsShared(call.caller, latest, wanted);
      }
      const { verdict, similarity, nearest } = assessment;
      if (verdict === "duplicate") return {};
      const reason = draftReason(waits, verdict === "overlap", entry.status !== undefined);
      const score = similarity === null ? {} : { similarity, nearest };
      return { add: [{ ...entry, ...(reason && draftKeys(call, { reason, verdict, ...score })) }] };
    });
  }
  const isDuplicate = assessment.verdict === "duplicate";
  if (force) await recordOverride(call, "add", { lane: wanted.id, rule: "novelty" });
  const outcome = isDuplicate ? "duplicate" : waits ? "queued" : "ok";
  call.audit({ event: "catalog", mode: "add", outcome, lane: wanted.id });
  const id = isDuplicate ? assessment.nearest[0] : wanted.id;
  const lane = (await call.catalog()).lanes.find((known) => known.id === id) ?? wanted;
  const remarks = [
    waits && `${lane.id} waits for a person, because ${waits}`,
    whyStricter(call.caller, asked, lane),
    isServed(lane) && boundaryNote(catalog, lane.id),
    isServed(lane) && (await sharingNote(call, catalog, lane)),
  ].filter((remark): remark is string => !isDuplicate && typeof remark === "string");
  return {
    ...assessment,
    lane,
    next: nextStep(lane, call.caller),
    waits: outcome === "queued",
    remarks,
  };
}

/** Catalogs with no `project` share one part of the local store, and two of them may choose one path. */
async function sharingNote(
  call: Call,
  catalog: Catalog,
  lane: ServedLane,
): Promise<string | undefined> {
  if (hasServer(catalog) || catalog.project || lanesOn(catalog, lane).length > 0) return undefined;
  const versions = await call.stores.versionsOf(lane);
  if (!(await versions.list().catch(ignoring("unreachable")))) return undefined;
  return `${locate(lane)} holds a value already, perhaps another project's; unless you mean to share it, choose another path`;
}

/** The novelty gate as the user's own config sets it up. */
async function openGate(call: Call): Promise<NoveltyGate> {
  const { overlap = 0.88, duplicate = 0.97, embeddings } = (await call.config("novelty")) ?? {};
  if (!embeddings) return { assessor: localAssessor, overlap, duplicate };
  const { url, model, key_env: keyVariable, timeout: timeoutSeconds = 10 } = embeddings;
  const { embeddingsAssessor } = await import("../../catalog/search/embeddings.js");
  const assessor = embeddingsAssessor({
    url,
    model,
    key: keyVariable && call.env[keyVariable],
    timeoutSeconds,
  });
  return { assessor, overlap, duplicate };
}
