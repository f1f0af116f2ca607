import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { describeLoss, lossesIn, RECOVERY_HINT } from "../catalog/dotenv/comments.js";
import { findDotenvFiles } from "../catalog/dotenv/find.js";
import { pathFromCatalog } from "../catalog/dotenv/nearest.js";
import { selectLanes } from "../catalog/select.js";
import { describePlainFiles } from "../credentials/contents.js";
import {
  hostsOf,
  partIn,
  type ServedLane,
  servedLanes,
  storeOf,
  variablesOf,
} from "../model/catalog/catalog.js";
import { type CheckResult, failing, ok, remark, type CheckOutcome } from "../model/check-result.js";
import { explain, hasCode, ignoring } from "../model/errors.js";
import { HOSTS_KEY, marksOf } from "../model/marks.js";
import type { Metadata } from "../model/store.js";
import { describeTaint, needsAttention } from "../model/history/taint.js";
import { count } from "../text/text.js";
import { mapConcurrently } from "../os/concurrently.js";
import { homeFolder } from "../os/folders.js";
import { realPath } from "../os/paths.js";
import { isPublicField, objectToUse } from "../rules/access.js";
import { describeCaller, mustBeBounded } from "../rules/caller.js";
import { commandToBringHome, isOptional, isStrayed, STRAYED } from "../rules/personal.js";
import { APPROVE_COMMAND } from "../rules/widening.js";
import { boundaryOfServer, boundaryOfToken, breachOf } from "../stores/openbao/checks/boundary.js";
import { checkServer, checkToken, failedCheck } from "../stores/openbao/checks/connection.js";
import { findReach, type TokenReach } from "../stores/openbao/checks/reach.js";
import { checkRecords } from "../stores/openbao/checks/records.js";
import { checkSource } from "../stores/openbao/checks/source.js";
import { MANY_SECRETS } from "../stores/openbao/access/names.js";
import { OpenBaoStore } from "../stores/openbao/store.js";
import { limitsInForce, readApplied } from "../stores/proposals/applied.js";
import { KeptMarks } from "../stores/proposals/marks.js";
import { bindingsOf } from "./access/bound.js";
import type { Call } from "./call.js";
import { sessionChecks } from "./session/route.js";

/** Reads no value. A lane that is not the caller's to use is a finding only if it was named. */
export async function check(call: Call, request: { lanes: string[] }): Promise<CheckResult[]> {
  const { caller, session } = call;
  const first: CheckResult = { check: "caller", ...ok(describeCaller(caller)) };
  if (session && !existsSync(call.catalogFile().file))
    return [
      first,
      ...sessionChecks(session, undefined),
      { check: "catalog", ...remark("there is none; `warden init` starts one") },
    ];
  const catalog = await call.catalog();
  const lanes = await selectLanes(catalog, request.lanes);
  const store = await call.store();
  const isBounded = mustBeBounded(caller);
  const results: CheckResult[] = [
    first,
    ...(session ? sessionChecks(session, catalog) : []),
    ...(session?.uncovered() ?? []).map(([what, cause]) => ({
      check: "masking",
      ...remark(`the filter does not know ${what}: ${cause}`),
    })),
    {
      check: "catalog",
      ...ok(`${call.catalogFile().file}, with ${count(catalog.lanes.length, "lane")}`),
    },
  ];
  const plainFiles = describePlainFiles(dirname(catalog.file), call.env);
  if (plainFiles) results.push({ check: "files", ...remark(plainFiles) });
  const shared = partIn(catalog, catalog.store);
  const isShared = (lane: ServedLane): boolean => storeOf(catalog, lane) === catalog.store;
  for (const file of findDotenvFiles(realPath(dirname(catalog.file)), homeFolder(call.env)).layers)
    for (const loss of lossesIn(catalog, pathFromCatalog(catalog.file, file)))
      results.push({ check: "files", ...failing(`${describeLoss(loss)}; ${RECOVERY_HINT}`) });
  let access: TokenReach | undefined;
  if (!(store instanceof OpenBaoStore)) {
    results.push({
      check: "boundary",
      ...remark("kept by warden alone: the local store has no tokens or policies"),
    });
  } else {
    const { results: ofServer, usable } = await checkServer(store.client);
    results.push(...ofServer);
    if (usable) results.push(await checkToken(store.client));
    if (!usable || results.at(-1)?.status === "fail") return results;
    let records: CheckOutcome;
    try {
      [access, records] = await Promise.all([
        findReach(store, lanes.filter(isShared), isBounded ? servedLanes(shared) : undefined),
        checkRecords(store, catalog.name),
      ]);
    } catch (error) {
      return [...results, failedCheck("access", error)];
    }
    const boundary = session
      ? ok("kept by the session: nothing inside it has a token")
      : isBounded
        ? boundaryOfToken(access, servedLanes(shared), shared)
        : await boundaryOfServer(store.client, shared);
    results.push({ check: "boundary", ...boundary }, { check: "trail", ...records });
  }
  const marks = await KeptMarks.list(store);
  const metadataOf = async (lane: ServedLane): Promise<Metadata | undefined> =>
    marks.inMetadata(
      lane,
      await (await call.sourceOf(lane)).metadata(lane, { oneOf: lanes.length }),
    );
  // A bounded token needs a token from its role for each, which a large class is not granted.
  const mayListFields = !isBounded || !access || lanes.length <= MANY_SECRETS;
  const checkLane = async (lane: ServedLane): Promise<CheckResult> => {
    const reach = isShared(lane) ? access : undefined;
    const breach = isBounded && reach ? breachOf(lane, reach) : undefined;
    const objection = objectToUse(caller, lane);
    const refusal = objection && (request.lanes.length > 0 ? failing : remark)(objection.message);
    return {
      check: "lane",
      lane: lane.id,
      ...(breach ??
        refusal ??
        (await usabilityOf(call, lane, { access: reach, isBounded, mayListFields, metadataOf }))),
    };
  };
  return [...results, ...(await mapConcurrently(lanes, checkLane))];
}

interface Inspection {
  access: TokenReach | undefined;
  isBounded: boolean;
  mayListFields: boolean;
  metadataOf: (lane: ServedLane) => Promise<Metadata | undefined>;
}

async function usabilityOf(
  call: Call,
  lane: ServedLane,
  { access, isBounded, mayListFields, metadataOf }: Inspection,
): Promise<CheckOutcome> {
  const store = await call.sourceOf(lane);
  const route = access ? access.routeTo(lane) : "directly";
  const obstacle =
    access?.obstacleTo(lane) ??
    (!route &&
      (isBounded
        ? "neither the token nor a role of its can read it; a person may need to run `warden policy apply`"
        : "this token may not read it; if it should, ask an operator"));
  if (obstacle) return failing(obstacle);
  const delivers = `${lane.risk} risk, ${lane.hosts ? "bound to its hosts, and read" : "delivered"} ${route ?? ""}`;
  const unsent = variablesOf(lane).flatMap(([name, field]) =>
    hostsOf(lane, field)?.length === 0 ? name : [],
  );
  if (unsent.length > 0)
    return failing(
      `${unsent.join(", ")} goes to no host until a person runs \`${APPROVE_COMMAND}\``,
    );
  if (isStrayed(await call.catalog(), lane))
    return remark(`${STRAYED}; their owner runs \`${commandToBringHome(lane)}\``);
  const required = variablesOf(lane).filter(([variable]) => !isOptional(lane, variable));
  const needsNone = ok(`${delivers}; it needs no value of its own`);
  if (required.length === 0 && store.kind !== "local") return needsNone;
  try {
    if (lane.engine !== "kv2" && store instanceof OpenBaoStore)
      return await checkSource(store, lane, delivers);
    const metadata = await metadataOf(lane);
    const current = metadata?.versions.find(({ version }) => version === metadata.currentVersion);
    if (current?.state !== "readable" && required.length === 0) return needsNone;
    if (current?.state !== "readable")
      return failing(
        current
          ? `version ${current.version} is ${current.state}`
          : "nothing is stored yet; see `warden put`",
      );
    const stored = mayListFields
      ? await store.fieldNames(lane).catch(ignoring("denied"))
      : undefined;
    const lacking = required.flatMap(([variable, field]) =>
      stored?.includes(field) === false ? variable : [],
    );
    if (lacking.length > 0)
      return failing(`no value for ${lacking.join(", ")}; see \`warden set\``);
    const marks = marksOf(metadata?.annotations ?? {});
    if (lane.risk === "low" && marks.storedAsHighRisk) {
      const cause = "the store remembers it as high risk, whatever this catalog says";
      return isBounded && access?.canRead(lane)
        ? failing(`${cause}, yet this agent's token can read it directly`)
        : remark(`${cause}; a person lowers that with \`warden policy apply\``);
    }
    const taint = describeTaint(lane, metadata);
    if (needsAttention(taint))
      return remark(`${delivers}, but ${taint.state}; see \`warden taint\``);
    const unrecorded = (lane.public ?? []).filter((field) => !isPublicField(lane, marks, field));
    if (unrecorded.length > 0)
      return remark(
        `${delivers}; masked until a person runs \`warden policy apply\`: ${unrecorded.join(", ")}`,
      );
    const { annotations = {} } = metadata ?? {};
    const applied =
      (lane.hosts ?? annotations[HOSTS_KEY]) ? await readApplied(store, lane) : undefined;
    const bound = await bindingsOf(call, lane, {
      annotations,
      appliedHosts: limitsInForce(applied, {}).hosts,
    });
    const waiting = [...bound.heldBack, ...bound.unrecorded].join(", ");
    if (waiting)
      return remark(
        `${delivers}; until a person runs \`warden policy apply\`, the recorded hosts differ for ${waiting}`,
      );
    return ok(
      `${delivers}, version ${current.version}${stored ? "" : "; its fields could not be listed"}`,
    );
  } catch (error) {
    if (hasCode(error, "denied"))
      return remark(`${delivers}; the token may not read its metadata, to show that it exists`);
    return failing(explain(error).message);
  }
}
