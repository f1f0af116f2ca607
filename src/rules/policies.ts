import type { Catalog } from "../model/catalog/catalog.js";
import { type Objection, WardenError } from "../model/errors.js";

interface PlanFacts {
  changes: readonly { kind: string; name: string; foreign: boolean }[];
  looksLikeAnother: boolean;
}

/** `policy apply` replaces what is not this catalog's only when forced. */
export function objectToPolicyPlan(plan: PlanFacts, { name }: Catalog, force = false): Objection {
  if (force) return undefined;
  const foreign = plan.changes
    .filter((change) => change.foreign)
    .map(({ kind, name }) => `${kind} ${name}`);
  if (foreign.length > 0) {
    const cause = `warden did not write ${foreign.join(", ")} for this catalog; nothing was changed`;
    const hint = "keep a copy and replace it with --force, or give this catalog another `name`";
    return new WardenError("guard", cause, hint);
  }
  if (!plan.looksLikeAnother) return undefined;
  const cause = `a catalog with ${name === undefined ? "no name" : `the name ${name}`} and none of these lanes is applied on this server; nothing was changed`;
  const hint = "give this catalog a `name` of its own, or replace the other with --force";
  return new WardenError("guard", cause, hint);
}

/** An older checkout must not undo what was applied since. `accepted` is what a person saw, and agreed to. */
export function objectToLoosening(
  loosenings: readonly string[],
  accepted: readonly string[] = [],
  force = false,
): Objection {
  const agreed = new Set(accepted);
  const unasked = loosenings.filter((loosening) => !agreed.has(loosening));
  if (force || unasked.length === 0) return undefined;
  const more = unasked.length > 1 ? `, and ${unasked.length - 1} more` : "";
  const cause = `this would loosen what the store remembers (${unasked[0] ?? ""}${more}); nothing was changed`;
  const hint =
    "bring the catalog up to date; or, if you mean it, run this on a terminal or add --force";
  return new WardenError("guard", cause, hint);
}
