// Whether a newer version of an exposed secret still holds an exposed value.
import { secretFieldsOf, secretFieldsOn, type ServedLane } from "../../model/catalog/catalog.js";
import { ignoring } from "../../model/errors.js";
import type { Exposure, Replacement, TaintState } from "../../model/history/exposure.js";
import type { Fields, Secret } from "../../model/secret.js";
import { withVerifiedPublicFields } from "../access/public-fields.js";
import type { Call } from "../call.js";

/** Below this, one value turns up inside another by chance. */
const SHORTEST_CONTAINED = 8;

/** The version that `next` replaces. */
interface Previous {
  version: number;
  fields: Fields;
  state: TaintState;
}

/** Undefined where that cannot be known. */
export async function findReplacement(
  call: Call,
  lane: ServedLane,
  exposures: readonly Exposure[] | undefined,
  next: Fields,
  previous?: Previous,
): Promise<Replacement | undefined> {
  if (!exposures) return undefined;
  const source = await call.stores.sourceOf(lane);
  const secretFields = secretFieldsOn(await call.catalog(), lane);
  const exposedValues = async ({ version, fields }: Exposure): Promise<Secret[] | undefined> => {
    const isAtHand = version === previous?.version && previous.fields.size > 0;
    const held = isAtHand
      ? previous
      : await source.read({ version, fresh: true }).catch(ignoring("missing", "denied"));
    if (!held) return undefined;
    // Marking reads no value, so a mark of the whole lane leaves out any public field that held a credential.
    const isWholeLane =
      fields.length === 0 || secretFieldsOf(lane).every((field) => fields.includes(field));
    const unnamed = isWholeLane
      ? secretFieldsOf(await withVerifiedPublicFields(lane, held.fields))
      : [];
    const all = new Set([...(fields.length > 0 ? fields : secretFields), ...unnamed]);
    return [...all].flatMap((field) => held.fields.get(field) ?? []);
  };
  const values = await Promise.all(exposures.map(exposedValues));
  const exposed = values.flatMap((list) => list ?? []);
  const holdsExposed = (value: Secret): boolean =>
    exposed.some((old) =>
      old.byteLength < SHORTEST_CONTAINED ? value.equals(old) : value.includes(old),
    );
  const keptIn = [...next].filter(([, value]) => holdsExposed(value)).map(([field]) => field);
  if (keptIn.length > 0) return { isGone: false, keptIn };
  if (!values.includes(undefined)) return { isGone: true, keptIn };

  // An exposed version can no longer be read, so the previous one has to stand for it.
  if (previous?.state === "rotated") return { isGone: true, keptIn };
  const named = exposures.flatMap(({ fields }) => (fields.length > 0 ? fields : secretFields));
  const isUnchanged = named.every((field) => previous?.fields.get(field)?.equals(next.get(field)));
  return previous?.state === "tainted" && isUnchanged ? { isGone: false, keptIn } : undefined;
}
