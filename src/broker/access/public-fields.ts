import { lanesOn, type ServedLane } from "../../model/catalog/catalog.js";
import type { Fields } from "../../model/secret.js";
import type { Call } from "../call.js";

/**
 * The lane as it holds for these values: a field is not public while it has a credential in it. On a dotenv lane the
 * detector made it public, and no person, so it has to stay a plain setting.
 */
export async function withVerifiedPublicFields(
  lane: ServedLane,
  fields: Fields,
): Promise<ServedLane> {
  if (!lane.public) return lane;
  const { holdsCredential, isSetting } = await import("../../detect/stored.js");
  const isClean = (field: string): boolean => {
    const value = fields.get(field);
    return !value || (lane.dotenv ? isSetting(field, value) : !holdsCredential(value));
  };
  return { ...lane, public: lane.public.filter(isClean) };
}

/** Takes such fields out of the catalog's `public` too, so that every report agrees. */
export async function concealFields(
  call: Call,
  lane: ServedLane,
  fields: readonly string[],
): Promise<void> {
  const lists = (each: ServedLane): boolean => fields.some((field) => each.public?.includes(field));

  const remedy = await call
    .editCatalog((latest) => ({
      change: new Map(
        lanesOn(latest, lane)
          .filter(lists)
          .map((each) => [
            each.id,
            { public: each.public?.filter((field) => !fields.includes(field)) },
          ]),
      ),
    }))
    .then(
      () => [],
      () => ["the catalog could not be edited: take it out of the lane's `public` list"],
    );
  call.note(
    `${lane.id}: masked and no longer public, as a credential may be in it: ${fields.join(", ")}`,
    ...remedy,
  );
}
