// One queue for three kinds of thing: proposed writes, requests for a value, and draft lanes.
import { hasServer } from "../../model/catalog/catalog.js";
import {
  type Failure,
  hasCode,
  ignoring,
  toFailure,
  usageError,
  WardenError,
} from "../../model/errors.js";
import { BadToken } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { checkReasonHoldsNone } from "../../rules/guards.js";
import { isProposalId, type WaitingWrite } from "../../stores/ledger/proposals.js";
import { shellWord } from "../../text/text.js";
import type { Call } from "../call.js";
import { decidedError } from "../decisions.js";
import { closeRequest, findRequest } from "../variables/requests.js";
import { sendOfflineProposals } from "../write/queue.js";
import { approve, type Decision, reject, type RejectOptions, renew } from "./decide.js";
import {
  describeDraft,
  describeProposal,
  type ReviewDetails,
  type ReviewSummary,
  summariseDraft,
  summariseProposal,
  summariseRequest,
} from "./describe.js";
import { decideDrafts, type Draft, listDrafts } from "./drafts.js";
import { findWaiting, laneOf, listWaiting } from "./waiting.js";

export type Verb = "approve" | "reject" | "renew";

export interface Listing {
  items: ReviewSummary[];
  /** Proposals in the same folder that are for no lane of this catalog, or rejected and kept. */
  others: ReviewSummary[];
  /** Why the store's proposals are not among them. */
  failure?: Failure;
}

export async function listReviews(call: Call): Promise<Listing> {
  const catalog = await call.catalog();
  const listing: Listing = { items: [], others: [] };
  try {
    const { requests } = await call.stores.ledgerOf();
    for (const request of (await requests.list().catch(ignoring("denied"))) ?? []) {
      const isOurs =
        request.file !== undefined || catalog.lanes.some(({ id }) => id === request.lane);
      listing[isOurs ? "items" : "others"].push(summariseRequest(request));
    }
    for (const waiting of await listWaiting(call)) {
      const isOurs = laneOf(catalog, waiting.proposal) && !waiting.isRejected;
      listing[isOurs ? "items" : "others"].push(summariseProposal(waiting));
    }
  } catch (error) {
    listing.failure = toFailure(error);
  }
  return { ...listing, items: [...listing.items, ...listDrafts(catalog).map(summariseDraft)] };
}

export async function showReview(call: Call, { id }: { id: string }): Promise<ReviewDetails> {
  const request = await findRequest(call, id).catch(ignoring("denied"));
  if (request) return { ...summariseRequest(request), facts: {}, fields: [], warnings: [] };
  const [review] = (await findReviews(call, [id])) as [Draft | WaitingWrite];
  if (isDraft(review)) return describeDraft(review);
  const details = await describeProposal(call, review);
  if (review.isRejected)
    details.warnings.unshift((await decidedError(call, id))?.message ?? `${id} was rejected`);
  return details;
}

async function findReviews(call: Call, ids: readonly string[]): Promise<(Draft | WaitingWrite)[]> {
  const drafts = new Map(listDrafts(await call.catalog()).map((draft) => [draft.id, draft]));
  if (ids.some(isProposalId)) await sendOfflineProposals(call);
  return mapConcurrently([...new Set(ids)], (id) => findReview(call, id, drafts.get(id)));
}

async function findReview(
  call: Call,
  id: string,
  draft: Draft | undefined,
): Promise<Draft | WaitingWrite> {
  // A token that may not read a proposal may still read the decision on it.
  const waiting = await findWaiting(call, id).catch(async (error: unknown) => {
    if (!hasCode(error, "denied") || error instanceof BadToken) throw error;
    const hint =
      "only a reviewer may read or decide on it; once one has, `warden review show` says how";
    throw (await decidedError(call, id)) ?? new WardenError("denied", error.message, hint);
  });
  if (draft && waiting) {
    const hint = "rename the lane in the catalog";
    throw new WardenError("conflict", `${id} names both a draft lane and a write`, hint);
  }
  const found = draft ?? waiting;
  if (found) return found;
  const hint = "it may have been decided; see `warden review list`";
  throw (
    (await decidedError(call, id)) ??
    new WardenError("missing", `nothing named ${id} waits for review`, hint)
  );
}

function isDraft(review: Draft | WaitingWrite): review is Draft {
  return "lane" in review;
}

interface Decisions {
  results: (Decision | Failure)[];
  /** Lanes were published that the server does not grant yet. */
  needsPolicies: boolean;
}

const PUBLISHED = { status: "published", detail: "it is a lane now" } as const;
const DISCARDED = {
  status: "rejected",
  detail: "it is out of the catalog; no secret was touched",
} as const;

/** An unknown id stops it before any decision. After that, one failure does not hold up the rest. */
export async function decideReviews(
  call: Call,
  request: { verb: Verb; ids: string[]; prefix?: string } & RejectOptions,
): Promise<Decisions> {
  const { verb, ids, prefix } = request;
  const words = [...ids, ...(prefix === undefined ? [] : ["--prefix", prefix])].map(shellWord);
  call.requirePerson(`${verb} what waits for review`, `warden review ${verb} ${words.join(" ")}`, {
    mode: verb,
    proposal: ids.find(isProposalId),
  });
  checkReasonHoldsNone(request.reason, undefined, new Map());
  const catalog = await call.catalog();
  const matching = listDrafts(catalog).flatMap(({ id }) =>
    prefix !== undefined && id.startsWith(prefix) ? id : [],
  );
  if (prefix !== undefined && matching.length === 0) {
    const hint = "see `warden review list`; a write is decided by its id";
    throw new WardenError("missing", "no draft lane has that prefix", hint);
  }
  const requests = (await mapConcurrently(ids, (id) => findRequest(call, id))).flatMap(
    (each) => each ?? [],
  );
  if (requests[0] && verb !== "reject")
    throw usageError(
      `${requests[0].id} asks for a value, so there is nothing to ${verb}`,
      "give it with `warden set`",
    );
  const rest = ids.filter((id) => !requests.some((each) => each.id === id));
  const reviews = await findReviews(call, [...rest, ...matching]);
  const drafts = reviews.filter(isDraft).map(({ id }) => id);
  const results: Decisions["results"] = [];
  if (drafts.length > 0) {
    if (verb === "renew")
      throw usageError("a draft lane has no version to renew", "approve or reject it");
    await decideDrafts(call, verb === "approve" ? "publish" : "reject", drafts, request.reason);
    const outcome = verb === "approve" ? PUBLISHED : DISCARDED;
    for (const id of drafts) results.push({ id, lane: id, ...outcome });
  }
  for (const each of requests) {
    await closeRequest(call, each, "reject", request.reason);
    results.push({
      id: each.id,
      lane: each.lane,
      status: "rejected",
      detail: `${each.variable} is no longer asked for`,
    });
  }
  const decide = { approve, reject, renew }[verb];
  for (const review of reviews)
    if (!isDraft(review)) results.push(await decide(call, review, request).catch(toFailure));
  return {
    results,
    needsPolicies: hasServer(catalog) && verb === "approve" && drafts.length > 0,
  };
}
