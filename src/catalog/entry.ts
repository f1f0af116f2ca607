import type { Catalog, Lane } from "../model/catalog.js";
import { usageError } from "../model/errors.js";
import { asParsed, type Entry, flow } from "../yaml/render.js";
import { firstProblem } from "../yaml/schema-problem.js";
import { toLane } from "./lane.js";
import { pastedSecret } from "./pasted.js";
import { laneSchema } from "./schema.js";

/** The lane that `entry` would be once it is in the file. */
export function checkEntry(entry: Entry, store: Catalog["store"]): Lane {
  refusePasted(entry);
  const result = laneSchema.safeParse(asParsed(entry), { reportInput: true });
  if (result.success) return toLane(result.data, store, (_, cause, hint) => usageError(cause, hint));
  const { cause, hint } = firstProblem(result.error.issues, []);
  throw usageError(`the lane's ${cause}`, hint ?? "correct it, then try again");
}

function refusePasted(entry: Entry): void {
  for (const [key, value] of Object.entries(entry)) {
    const kind = key !== "proposed" && pastedSecret(flow(value), ["id", "mount", "path"].includes(key));
    if (!kind) continue;
    const hint = "a catalog holds names, never values: store the value with `warden put`";
    throw usageError(`the lane's ${key} looks like ${kind}`, hint);
  }
}
