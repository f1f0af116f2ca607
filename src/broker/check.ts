import type { Context } from "../context.js";
import type { Caller } from "../model/caller.js";
import type { Catalog, ServedLane } from "../model/catalog.js";
import type { CheckResult } from "../model/check-result.js";
import { explain, hasCode } from "../model/errors.js";
import { marksOf } from "../model/marks.js";
import type { Store } from "../model/store.js";
import { count } from "../model/text.js";
import { mapConcurrently } from "../os/concurrently.js";
import { decide } from "../rules/access.js";
import { checkServer, checkToken, failedCheck } from "../stores/openbao/checks/connection.js";
import { type Access, findAccess } from "../stores/openbao/checks/reach.js";
import { agentTokenCommand } from "../stores/openbao/names.js";
import { OpenBaoStore } from "../stores/openbao/store.js";
import { describeTaint, needsAttention } from "./exposure/taint.js";

type Verdict = Pick<CheckResult, "status" | "detail">;

/** Reads no value. A lane that is not the caller's to use is a finding only if it was `named`. */
export async function runChecks(
  context: Context,
  lanes: readonly ServedLane[],
  named: boolean,
): Promise<CheckResult[]> {
  const [catalog, store] = [await context.catalog(), await context.store()];
  const { caller } = context;
  const results: CheckResult[] = [
    { check: "caller", status: "ok", detail: describeCaller(caller) },
    {
      check: "catalog",
      status: "ok",
      detail: `${catalog.file}, with ${count(catalog.lanes.length, "lane")}`,
    },
  ];
  let access: Access | undefined;
  if (!(store instanceof OpenBaoStore)) {
    results.push({
      check: "boundary",
      status: "note",
      detail: "kept by warden alone: the local store has no tokens or policies",
    });
  } else {
    const { results: ofServer, usable } = await checkServer(store.client, context);
    results.push(...ofServer);
    if (usable) results.push(await checkToken(store.client));
    if (!usable || results.at(-1)?.status === "fail") return results;
    try {
      access = await findAccess(store, lanes, caller.kind === "agent");
    } catch (error) {
      return [...results, failedCheck("access", error)];
    }
    const boundary =
      caller.kind === "agent"
        ? boundaryOfToken(access, lanes, catalog)
        : await boundaryOfServer(store, catalog);
    results.push({ check: "boundary", ...boundary });
  }
  const checkLane = async (lane: ServedLane): Promise<CheckResult> => {
    const verdict = breachOf(lane, caller, access) ?? (await usabilityOf(lane, caller, store, access, named));
    return { check: "lane", lane: lane.id, ...verdict };
  };
  return [...results, ...(await mapConcurrently(lanes, checkLane))];
}

function describeCaller(caller: Caller): string {
  if (caller.kind === "person") return "a person, as no agent marker is set";
  return `agent ${caller.id}${caller.agentClass ? ` of class ${caller.agentClass}` : ""}, as ${caller.marker} is set`;
}

function boundaryOfToken(access: Access, lanes: readonly ServedLane[], catalog: Catalog): Verdict {
  const high = lanes.filter(({ risk }) => risk === "high");
  const open = high.filter((lane) => access.routeTo(lane) === "directly").length;
  if (high.length === 0) return { status: "ok", detail: "no high-risk lane was checked" };
  const powers = [...(open > 0 ? [`read ${count(open, "high-risk lane")} directly`] : []), ...access.escapes];
  if (powers.length === 0)
    return { status: "ok", detail: "in force: the token cannot read a high-risk lane directly" };
  const cause = access.root ? "a root token ignores every policy" : `the token can ${powers.join(", ")}`;
  return {
    status: "fail",
    detail: `not in force: ${cause}; after \`warden policy apply\`, a person issues a bounded one with \`${agentTokenCommand(catalog)}\``,
  };
}

/** A person's own token is not meant to be bounded, so what counts is whether an agent's could be. */
async function boundaryOfServer({ client }: OpenBaoStore, catalog: Catalog): Promise<Verdict> {
  try {
    const { changes } = await (
      await import("../stores/openbao/policy/plan.js")
    ).planPolicies(client, catalog);
    if (changes.length === 0)
      return {
        status: "ok",
        detail: "the server's policies match the catalog; run this with an agent's token to check that too",
      };
    return {
      status: "note",
      detail: "the server's policies differ from the catalog; see `warden policy apply --dry-run`",
    };
  } catch (error) {
    if (!hasCode(error, "denied")) throw error;
    return {
      status: "note",
      detail: "this token may not read policies; run `warden check` as an agent, with an agent's token",
    };
  }
}

function breachOf(lane: ServedLane, caller: Caller, access: Access | undefined): Verdict | undefined {
  if (caller.kind === "person" || lane.risk === "low" || !access) return undefined;
  if (access.routeTo(lane) === "directly")
    return { status: "fail", detail: "high risk, yet this agent's token can read it directly" };
  return access.canDestroy(lane)
    ? { status: "fail", detail: "high risk, yet this agent's token can overwrite or destroy it" }
    : undefined;
}

async function usabilityOf(
  lane: ServedLane,
  caller: Caller,
  store: Store,
  access: Access | undefined,
  named: boolean,
): Promise<Verdict> {
  const objection = decide(caller, lane, { mode: "fingerprint" });
  if (objection) return { status: named ? "fail" : "note", detail: objection.message };
  const route = access ? access.routeTo(lane) : "directly";
  if (!route)
    return {
      status: "fail",
      detail:
        "neither the token nor a role of its can read it; a person may need to run `warden policy apply`",
    };
  const delivers = `${lane.risk} risk, delivered ${route}`;
  if (lane.engine !== "kv2")
    return {
      status: "ok",
      detail: `${delivers}; a ${lane.engine} engine has no metadata to show that it exists`,
    };
  try {
    const metadata = await store.metadata(lane);
    const current = metadata?.versions.find(({ version }) => version === metadata.currentVersion);
    if (current?.state !== "readable")
      return {
        status: "fail",
        detail: current
          ? `version ${current.version} is ${current.state}`
          : "nothing is stored yet; see `warden put`",
      };
    const taint = describeTaint(lane, metadata);
    if (needsAttention(taint))
      return { status: "note", detail: `${delivers}, but ${taint.state}; see \`warden taint\`` };
    const { storedAsHighRisk, recordedPublic } = marksOf(metadata?.annotations ?? {});
    const unrecorded =
      lane.risk === "high" || storedAsHighRisk
        ? (lane.public ?? []).filter((field) => !recordedPublic.has(field))
        : [];
    if (unrecorded.length > 0)
      return {
        status: "note",
        detail: `${delivers}; masked until a person runs \`warden policy apply\`: ${unrecorded.join(", ")}`,
      };
    return { status: "ok", detail: `${delivers}, version ${current.version}` };
  } catch (error) {
    if (hasCode(error, "denied"))
      return {
        status: "note",
        detail: `${delivers}; the token may not read its metadata, to show that it exists`,
      };
    return { status: "fail", detail: explain(error).message };
  }
}
