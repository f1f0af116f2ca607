import { WardenError } from "../errors.js";
import { firstProblem } from "../support/schema-problem.js";
import type { Catalog, Lane } from "./catalog.js";
import { toLane } from "./lane.js";
import { pastedSecret } from "../mask/pasted.js";
import { asParsed, type Entry, flow } from "./render.js";
import { laneSchema } from "./schema.js";

/** The lane that `entry` would be once it is in the file. */
export function checkEntry(entry: Entry, store: Catalog["store"]): Lane {
  refusePasted(entry);
  const result = laneSchema.safeParse(asParsed(entry), { reportInput: true });
  if (result.success)
    return toLane(result.data, store, (_, cause, hint) => new WardenError("usage", cause, hint));
  const { cause, hint } = firstProblem(result.error.issues, []);
  throw new WardenError("usage", `the lane's ${cause}`, hint ?? "correct it, then try again");
}

function refusePasted(entry: Entry): void {
  for (const [key, value] of Object.entries(entry)) {
    const kind = key !== "proposed" && pastedSecret(flow(value), ["id", "mount", "path"].includes(key));
    if (!kind) continue;
    const hint = "a catalog holds names, never values: store the value with `warden put`";
    throw new WardenError("usage", `the lane's ${key} looks like ${kind}`, hint);
  }
}
