// One queue for two kinds of thing: proposed writes, and draft lanes.
import type { Context } from "../../context.js";
import { explain, WardenError } from "../../model/errors.js";
import { mapConcurrently } from "../../os/concurrently.js";
import { isProposalId } from "../../stores/proposals/format.js";
import { sendUnsent } from "../write/queue.js";
import { approve, type Decision, reject, renew } from "./decide.js";
import { summariseDraft, summariseProposal, type Summary } from "./describe.js";
import { type Draft, listDrafts, publishDrafts, rejectDrafts } from "./drafts.js";
import { findWaiting, laneOf, listWaiting, type Waiting } from "./waiting.js";

export type Verb = "approve" | "reject" | "renew";

export interface Listing {
  items: Summary[];
  /** Proposals in the same folder that are for no lane of this catalog. */
  others: Summary[];
  /** Why the store's proposals are not among them. */
  failure?: WardenError;
}

export async function listReviews(context: Context): Promise<Listing> {
  const catalog = await context.catalog();
  const listing: Listing = { items: [], others: [] };
  try {
    for (const waiting of await listWaiting(context))
      listing[laneOf(catalog, waiting.proposal) ? "items" : "others"].push(summariseProposal(waiting));
  } catch (error) {
    listing.failure = explain(error);
  }
  return { ...listing, items: [...listing.items, ...listDrafts(catalog).map(summariseDraft)] };
}

export async function findReviews(context: Context, ids: readonly string[]): Promise<(Draft | Waiting)[]> {
  const drafts = new Map(listDrafts(await context.catalog()).map((draft) => [draft.id, draft]));
  if (ids.some(isProposalId)) await sendUnsent(context);
  return mapConcurrently([...new Set(ids)], (id) => findReview(context, id, drafts.get(id)));
}

async function findReview(context: Context, id: string, draft: Draft | undefined): Promise<Draft | Waiting> {
  const waiting = await findWaiting(context, id);
  if (draft && waiting)
    throw new WardenError(
      "conflict",
      `${id} names both a draft lane and a write`,
      "rename the lane in the catalog",
    );
  const found = draft ?? waiting;
  if (found) return found;
  throw new WardenError(
    "missing",
    `nothing named ${id} waits for review`,
    "it may have been decided; see `warden review list`",
  );
}

export function isDraft(review: Draft | Waiting): review is Draft {
  return "lane" in review;
}

/** An unknown id stops it before any decision. After that, one failure does not hold up the rest. */
export async function* decideAll(
  context: Context,
  verb: Verb,
  ids: readonly string[],
): AsyncGenerator<Decision | WardenError> {
  const reviews = await findReviews(context, ids);
  const drafts = reviews.filter(isDraft).map(({ id }) => id);
  if (drafts.length > 0) {
    if (verb === "renew")
      throw new WardenError("usage", "a draft lane has no version to renew", "approve or reject it");
    await (verb === "approve" ? publishDrafts : rejectDrafts)(context, drafts);
    const [status, detail] =
      verb === "approve"
        ? (["published", "it is a lane now"] as const)
        : (["rejected", "it is out of the catalog; no secret was touched"] as const);
    yield* drafts.map((id) => ({ id, lane: id, status, detail }));
  }
  for (const review of reviews)
    if (!isDraft(review)) yield await { approve, reject, renew }[verb](context, review).catch(explain);
}
