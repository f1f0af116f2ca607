import { lanesOn, type ServedLane } from "../../model/catalog/catalog.js";
import type { Fields } from "../../model/secret.js";
import type { YamlMapping } from "../../yaml/render.js";
import type { Call } from "../call.js";

/**
 * Takes each field that holds a credential out of the lane's `public`. A dotenv lane is stricter: no
 * person chose its public fields, so each must still look like a plain setting.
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

  const concealed = (each: ServedLane): [string, YamlMapping] => [
    each.id,
    { public: each.public?.filter((field) => !fields.includes(field)) },
  ];
  const news = `${lane.id}: masked and no longer public, as a credential may be in it: ${fields.join(", ")}`;
  try {
    await call.editCatalog((latest) => ({
      change: new Map(lanesOn(latest, lane).filter(lists).map(concealed)),
    }));
    call.note(news);
  } catch {
    call.note(news, "the catalog could not be edited: take it out of the lane's `public` list");
  }
}
