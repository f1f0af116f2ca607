// The parts of a lane's `lock` that turn on who the caller is.
import type { Context } from "../../context.js";
import type { ServedLane } from "../../model/catalog.js";
import type { Identity } from "../../model/store.js";
import { GuardError } from "../../rules/guards.js";
import { lockFor } from "../../rules/writes.js";

export const NO_IDENTITIES = "the local store has no identities";

export async function requireIdentity(context: Context, lane: ServedLane, rule: string): Promise<Identity> {
  const store = await context.store();
  const identity = await store.identity();
  if (identity) return identity;
  const [cause, hint] =
    store.kind === "local"
      ? [NO_IDENTITIES, `keep this lane on a server, or take ${rule} out of the catalog`]
      : [
          "this token belongs to no identity",
          "log in as yourself with `bao login -method=...`; a root token is nobody",
        ];
  throw new GuardError(rule, `${lane.id} has to know who you are, and ${cause}`, hint);
}

export async function checkWriter(context: Context, lane: ServedLane): Promise<void> {
  const catalog = await context.catalog();
  const { writers } = lockFor(catalog, lane);
  if (writers.length === 0) return;
  const isLocal = catalog.store === "local";
  const names = isLocal ? [context.caller.id] : (await requireIdentity(context, lane, "lock.writers")).names;
  const barring = writers.find((allowed) => !allowed.some((name) => names.includes(name)));
  const onTrust = `${NO_IDENTITIES}, so lock.writers goes by the name that the caller gives`;
  if (barring) {
    const hint =
      barring.length > 0 ? `ask one of: ${barring.join(", ")}` : "the list is empty; ask the lane's owner";
    throw new GuardError(
      "lock.writers",
      `${names[0] ?? ""} may not write ${lane.id}`,
      isLocal ? `${hint} (${onTrust})` : hint,
    );
  }
  if (isLocal) context.io.note(onTrust);
}
