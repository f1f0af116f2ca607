import type { Context } from "../../context.js";
import { fieldsOf, type ServedLane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { type Fields, MAX_VALUE_BYTES, type Secret } from "../../model/secret.js";
import { type Lease, locate } from "../../model/store.js";
import { shellWord } from "../../model/text.js";

/** Values on their way to a caller. */
export interface Parcel {
  /** The lane, or what stands for one when the values come from a wrapping token. */
  lane: Pick<ServedLane, "id" | "env" | "files">;
  /** The lane's own fields, and no other of the secret's. */
  values: Fields;
  /** Those of them that must be masked. */
  secretFields: Fields;
  version: number | undefined;
  /** The store holds the secret as high risk. */
  storedAsHighRisk: boolean;
  lease?: Lease;
}

interface Options {
  /** Fewer than all of the lane's fields. */
  fields?: readonly string[];
  /** See ReadOptions. */
  direct?: boolean;
}

export async function readLane(
  context: Context,
  lane: ServedLane,
  { fields = fieldsOf(lane), direct }: Options = {},
): Promise<Parcel> {
  const store = await context.store();
  const reading = await store.read(lane, { direct }).catch((error: unknown) => {
    throw error instanceof WardenError ? error.forLane(shellWord(lane.id)) : error;
  });
  const { version, storedAsHighRisk, lease, recordedPublic } = reading;
  try {
    const values = new Map(fields.map((field) => [field, checked(reading.fields.get(field), lane, field)]));
    // Anyone can edit a catalog, so its word alone unmasks nothing of a high-risk secret.
    const trusted = lane.risk === "low" && !storedAsHighRisk;
    const isPublic = (field: string): boolean =>
      lane.public?.includes(field) === true && (trusted || recordedPublic.has(field));
    const secretFields = new Map([...values].filter(([field]) => !isPublic(field)));
    return { lane, values, secretFields, version, storedAsHighRisk, lease };
  } catch (error) {
    await lease?.revoke().catch(() => undefined);
    throw error;
  }
}

function checked(value: Secret | undefined, lane: ServedLane, field: string): Secret {
  if (!value) {
    const hint = `store it with \`warden put ${shellWord(lane.id)} --field ${shellWord(field)}\`, or correct the lane`;
    throw new WardenError("missing", `${locate(lane)} has no field ${field}`, hint);
  }
  if (value.byteLength > MAX_VALUE_BYTES) {
    const message = `${field} of ${lane.id} is over the limit of ${MAX_VALUE_BYTES / 1024} KiB for a value`;
    throw new WardenError("usage", message, "keep large data elsewhere, encrypted, and its key here");
  }
  return value;
}
