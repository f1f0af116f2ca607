import { secretFieldsOf, secretFieldsOn, type ServedLane } from "../../model/catalog/catalog.js";
import type { CurrentSecret } from "../../model/change.js";
import { ignoring } from "../../model/errors.js";
import {
  type Exposure,
  exposuresOf,
  stateOf,
  verdictChanges,
} from "../../model/history/exposure.js";
import type { Fields, Secret } from "../../model/secret.js";
import type { AnnotationChanges } from "../../model/store.js";
import { narrowedTo } from "../access/public-fields.js";
import type { Call } from "../call.js";

/** Below this, one value turns up inside another by chance. */
const SHORTEST_CONTAINED = 8;

/** Records whether the version that follows `before` still holds an exposed value. Where that cannot be known, records nothing. */
export async function rotationVerdict(
  call: Call,
  lane: ServedLane,
  before: CurrentSecret,
  next: Fields,
): Promise<AnnotationChanges> {
  const exposures = exposuresOf(before.annotations);
  if (!exposures) return {};
  const [store, catalog] = await Promise.all([call.sourceOf(lane), call.catalog()]);
  const secretFields = secretFieldsOn(catalog, lane);
  const exposedValues = async ({ version, fields }: Exposure): Promise<Secret[] | undefined> => {
    const isAtHand = version === before.version && before.fields.size > 0;
    const held = isAtHand
      ? before
      : await store.read(lane, { version, fresh: true }).catch(ignoring("missing", "denied"));
    if (!held) return undefined;
    // Marking reads no value, so a mark of the whole lane could not name a public field that held a credential.
    const isWholeLane =
      fields.length === 0 || secretFieldsOf(lane).every((field) => fields.includes(field));
    const unnamed = isWholeLane ? secretFieldsOf(await narrowedTo(lane, held.fields)) : [];
    const all = new Set([...(fields.length > 0 ? fields : secretFields), ...unnamed]);
    return [...all].flatMap((field) => held.fields.get(field) ?? []);
  };
  const values = await Promise.all(exposures.map(exposedValues));
  const exposed = values.flatMap((list) => list ?? []);
  const holdsExposed = (value: Secret): boolean =>
    exposed.some((old) =>
      old.byteLength < SHORTEST_CONTAINED ? value.equals(old) : value.includes(old),
    );
  const kept = [...next].filter(([, value]) => holdsExposed(value)).map(([field]) => field);
  const verdict = (gone: boolean): AnnotationChanges =>
    verdictChanges(before.annotations, before.version + 1, gone, kept);
  if (kept.length > 0) return verdict(false);
  if (values.every((list) => list !== undefined)) return verdict(true);
  // An exposed version is gone, so the one being replaced has to stand for it.
  const previous = stateOf(before.annotations, before.version);
  const named = exposures.flatMap(({ fields }) => (fields.length > 0 ? fields : secretFields));
  if (
    previous === "tainted" &&
    named.every((field) => before.fields.get(field)?.equals(next.get(field)))
  )
    return verdict(false);
  return previous === "rotated" ? verdict(true) : {};
}
