// What keeps an agent from gaining or loosening access by adding a lane.
import type { Context } from "../../context.js";
import {
  type Catalog,
  isServed,
  type Lane,
  type Proposed,
  type ServedLane,
  spellings,
} from "../../model/catalog.js";
import { hasCode, WardenError } from "../../model/errors.js";
import { budgetSpent, writePolicyFor } from "../../rules/writes.js";

const EXISTS = "it points at a secret that already exists";

/** Why the `writes` policy makes this caller's new lane wait for a person, if it does. */
export async function policyToWait(context: Context, lane?: Lane): Promise<string | undefined> {
  if (context.caller.kind === "person") return undefined;
  const policy = writePolicyFor(await context.catalog());
  if (policy === "review") return "this catalog reviews every write from an agent";
  if (policy !== "locked") return (await budgetSpent(context))?.reason;
  context.audit({ event: "catalog", mode: "add", outcome: "guard", lane: lane?.id, rule: "locked" });
  throw new WardenError(
    "guard",
    "this catalog has `writes: locked`, so an agent may not add to it",
    "ask a person to do this",
  );
}

/** Why the secret that this caller's new lane points at makes it wait, if it does. */
export async function secretToWait(context: Context, lane: Lane): Promise<string | undefined> {
  if (context.caller.kind === "person" || !isServed(lane)) return undefined;
  return sharesSecret(await context.catalog(), lane) ?? (await isStored(context, lane));
}

/** Another lane's limits would not hold for a second way to its secret, stored yet or not. */
export function sharesSecret({ lanes }: Catalog, lane: Lane): string | undefined {
  if (!isServed(lane)) return undefined;
  const own = spellings(lane);
  return lanes.some((other) => isServed(other) && spellings(other).some((name) => own.includes(name)))
    ? EXISTS
    : undefined;
}

async function isStored(context: Context, lane: ServedLane): Promise<string | undefined> {
  const unsure = "the store could not confirm that its secret is new";
  // Only KV v2 answers without a read, and a mount such as secret/data reaches into another mount.
  if (lane.engine !== "kv2" || /\/data(\/|$)/.test(lane.mount)) return unsure;
  try {
    return (await (await context.store()).metadata(lane)) && EXISTS;
  } catch (error) {
    if (hasCode(error, "unreachable", "denied", "missing")) return unsure;
    throw error;
  }
}

/** The keys that make a new lane a draft. */
export function draftKeys(
  { caller }: Context,
  why: Omit<Proposed, "by" | "at">,
): { status: "draft"; proposed: Pick<Proposed, keyof Proposed> } {
  const at = new Date().toISOString().replace(/\.\d+/, "");
  return { status: "draft", proposed: { by: caller.id, at, ...why } };
}
