// Whether a session's filter is really in the harness's path.
import { projectsNamedIn } from "../../catalog/named-projects.js";
import { usageError } from "../../model/errors.js";
import type { AuditEvent, Signature } from "../../model/audit-event.js";
import type { Catalog } from "../../model/catalog/catalog.js";
import {
  type CheckResult,
  failing,
  ok,
  remark,
  type CheckOutcome,
} from "../../model/check-result.js";
import type { FilterState, HookAdvice, HookQuestion, OpenProxy } from "../../model/session.js";
import { count } from "../../text/text.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { signatureOf } from "../../rules/caller.js";
import { whyUnfiltered } from "../../rules/session.js";
import { describeWidening, WAITING_EDITS } from "../../rules/widening.js";
import type { Call, SessionBinding } from "../call.js";
import { NESTED_PINS, type NestedProxyTerms, type WatchedRoute } from "./watched-route.js";

interface RouteQuestion extends HookQuestion {
  /** The hook's own environment, which shows what the harness's settings have made of the route. */
  env: Env;
}

interface RouteAnswer {
  /** Why the harness must stop, if it must. */
  reason?: string;
  signature: Signature;
  /** Absent where no filter is in the path. */
  advice?: HookAdvice;
}

export async function confirmRoute(
  { session, caller, env: parents }: Call,
  question: RouteQuestion,
): Promise<RouteAnswer> {
  const { env, use } = question;
  const signature = signatureOf(caller);
  if (!session) return { signature };
  const { route } = session;
  const nested = env[NESTED_PINS];
  const report = { isPrompt: !use, isFromAgentsHarness: route.isHeld && nested !== undefined };
  const following = await session.follow({ ...report, folder: question.cwd });
  for (const folder of use ? projectsNamedIn(use.input, question.cwd, homeFolder(parents)) : [])
    await session.follow({ ...report, folder });
  if (following.reason) return { reason: following.reason, signature };
  const wasRelayed = use && route.hasRelayed(use);
  // Such a call is judged as it would be with no filter.
  if (!route.isHeld && nested === undefined && !wasRelayed) return { signature };
  const pinned = nested === undefined ? route.pinned : (JSON.parse(nested) as Env);
  const moved = Object.keys(pinned).filter((name) => (env[name] ?? "") !== (pinned[name] ?? ""));
  const reason = whyUnfiltered({ moved, wasRelayed });
  if (reason) route.state.stopped++;
  else if (use) route.state.confirmed++;
  const advice = await route.advise(question);
  const notice = [following.notice, advice.notice].filter(Boolean).join("\n") || undefined;
  return { reason, signature, advice: { ...advice, notice } };
}

/** These two are for a harness that the agent is about to start. */
export const openRelay = (call: Call): string => routeOf(call).openRelay();

export const openProxy = (call: Call, terms: NestedProxyTerms): Promise<OpenProxy> =>
  routeOf(call).openProxy(terms);

function routeOf({ session }: Call): WatchedRoute {
  if (!session) throw usageError("there is no session here", "start one");
  return session.route;
}

/** The hook also sends the catalog that it used. The parent logs its own instead. */
type HookDenial = Pick<AuditEvent, "rule" | "lane" | "program"> & { catalog?: string };

/** The hook may run where the audit log is hidden or read-only. */
export function logDenial(call: Call, { rule, lane, program }: HookDenial): void {
  // Finding the catalog puts its name in the record.
  call.catalogFile();
  call.audit({ event: "refusal", mode: "hook", outcome: "refused", rule, lane, program });
}

/** What is in force, for `check`. */
export function sessionChecks(
  { route, isIsolated }: SessionBinding,
  catalog: Catalog | undefined,
): CheckResult[] {
  const waiting = catalog?.unapproved?.map(describeWidening) ?? [];
  const checks = [
    {
      check: "session",
      ...ok("its parent holds the store's token, and serves each call as an agent's"),
    },
  ];
  if (isIsolated)
    checks.push({
      check: "isolation",
      ...ok("warden's keys, its store and the token file are hidden"),
    });
  const approval =
    waiting.length > 0
      ? remark(`${WAITING_EDITS} ${waiting.join("; ")}`)
      : ok("no edit of the catalog waits");
  return [
    ...checks,
    { check: "filter", ...filterOutcome(route.state) },
    { check: "approval", ...approval },
  ];
}

function filterOutcome(state: FilterState): CheckOutcome {
  const { harness, requests, confirmed, stopped } = state;
  const seen = `${count(requests, "request")} filtered, and the hook confirmed a tool call ${count(confirmed, "time")}`;
  if (stopped > 0)
    return failing(
      `${harness} has left the route, and was stopped ${count(stopped, "time")}; ${seen}`,
    );
  return requests > 0 && confirmed > 0
    ? ok(`in force for ${harness}: ${seen}`)
    : remark(`unconfirmed: ${seen}`);
}
