// Tells a reviewer, on their own machine, of what has begun to wait since they last looked.
import { join } from "node:path";
import { toError } from "../../model/errors.js";
import { makeFolder, nameFor, readIfPresent, writeAtomically } from "../../os/files.js";
import type { Call } from "../call.js";
import { runNotify } from "../notify.js";
import type { ReviewSummary } from "./describe.js";
import { listReviews } from "./review.js";

export async function announceReviews(call: Call): Promise<ReviewSummary[]> {
  // Each item is announced once, so an agent that asked would hide it from the person.
  call.requirePerson("watch for reviews", "warden review watch", { mode: "watch" });
  const { items, failure } = await listReviews(call);
  if (failure) throw toError(failure);
  const folder = join(call.folders.state, "announced");
  const file = join(folder, nameFor((await call.catalog()).file));
  const known = new Set(readIfPresent(file)?.toString().split("\n"));
  const news = items.filter(({ id }) => !known.has(id));
  for (const { id, lane, agent, by_agent, session, message } of news) {
    const notice = {
      event: "proposal",
      lane: lane ?? undefined,
      proposal: id,
      message: message ?? undefined,
    } as const;
    await runNotify(call, notice, { caller: agent ?? "", agent: by_agent === true, session });
  }
  makeFolder(folder);
  writeAtomically(file, items.map(({ id }) => id).join("\n"), { durable: false });
  return news;
}
