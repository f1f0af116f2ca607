// Until a person approves a catalog, a session serves only the local values that this very catalog stored.
import { type Catalog, isServed, type Lane, type Widening } from "../model/catalog/catalog.js";
import { unknownCase, WardenError } from "../model/errors.js";
import { count, printable } from "../text/text.js";
import { APPROVE_COMMAND } from "./widening.js";

/** Who wrote a secret's versions. If several did, it is "another". */
export type StoredBy = "this catalog" | "another" | "nobody";

const BEYOND = "reaches beyond the values that this project stored on this machine";

/** An empty path in another project's part of the store may be one that this project would read. */
export async function isOwnSecret(
  storedBy: StoredBy,
  hasOwnPart: () => Promise<boolean>,
): Promise<boolean> {
  switch (storedBy) {
    case "this catalog":
      return true;
    case "nobody":
      return hasOwnPart();
    case "another":
      return false;
    default:
      return unknownCase(storedBy);
  }
}

/** The catalog, less each lane that is not among `own`. It is the same object if there is none. */
export function withOwnLanes(catalog: Catalog, own: ReadonlySet<Lane>): Catalog {
  const isKept = (lane: Lane): boolean => !isServed(lane) || own.has(lane);
  const held = catalog.lanes
    .filter((lane) => !isKept(lane))
    .map(({ id }): Widening => ({ lane: id, what: BEYOND, holdsLane: true }));
  if (held.length === 0) return catalog;
  const unapproved = [...held, ...(catalog.unapproved ?? [])];
  return { ...catalog, lanes: catalog.lanes.filter(isKept), unapproved };
}

/** It is the same whether or not anything is stored there. */
export function refusalBeyondOwn(file: string): WardenError {
  const message = `that ${BEYOND}, and no person has approved ${file}`;
  const hint = "ask a person to check that file, and to run beside it, in their own terminal:";
  return new WardenError("refused", message, hint, [APPROVE_COMMAND]);
}

/** One line for a person who was not asked. Undefined if nothing waits. */
export function describeWaiting({ file, unapproved = [] }: Catalog): string | undefined {
  if (unapproved.length === 0) return undefined;
  const held = new Set(unapproved.flatMap(({ lane, holdsLane }) => (holdsLane && lane) || []));
  const edits = unapproved.filter(({ lane = "" }) => !held.has(lane));
  const what = [
    ...(held.size > 0 ? [count(held.size, "lane")] : []),
    ...(edits.length > 0 ? [count(edits.length, "edit")] : []),
  ].join(" and ");
  const verb = held.size + edits.length === 1 ? "waits" : "wait";
  return `${what} of ${printable(file)} ${verb} for you; \`warden session\` approves it`;
}
