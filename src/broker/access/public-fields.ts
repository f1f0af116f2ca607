import type { ServedLane } from "../../model/catalog.js";
import type { Fields } from "../../model/secret.js";

/** The lane as it holds for these values: a field is not public while it has a credential in it. */
export async function narrowedTo(lane: ServedLane, fields: Fields): Promise<ServedLane> {
  if (!lane.public) return lane;
  const { holdsCredential } = await import("../../mask/forms.js");
  const isClean = (field: string): boolean => {
    const value = fields.get(field);
    return !value || !holdsCredential(value);
  };
  return { ...lane, public: lane.public.filter(isClean) };
}
