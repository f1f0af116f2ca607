import { fieldsOf, type ServedLane } from "../../model/catalog/catalog.js";
import type { Fields } from "../../model/secret.js";
import { isPublicField } from "../../rules/access.js";
import type { StoredVersion } from "../../stores/read-ahead.js";
import { onlyFields } from "../fields.js";
import { withVerifiedPublicFields } from "./public-fields.js";

/** What to mask of one version of a lane. */
export async function secretsIn(
  lane: ServedLane,
  reading: StoredVersion,
  newest: StoredVersion,
): Promise<Fields> {
  const served = new Set(fieldsOf(lane));
  const narrowed = await withVerifiedPublicFields(lane, reading.fields);
  // The catalog no longer says whether a field that was unset is public, so its value decides.
  const unset = [...reading.fields.keys()].filter((field) => !newest.fields.has(field));
  const { public: harmless } = await withVerifiedPublicFields(
    { ...lane, public: unset },
    reading.fields,
  );
  const isSecret = (field: string): boolean =>
    served.has(field)
      ? !isPublicField(narrowed, reading, field)
      : unset.includes(field) && !harmless?.includes(field);
  return onlyFields(reading.fields, isSecret);
}
