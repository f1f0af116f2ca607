// A file that carries lanes between stores: JSON, sealed with age.
import { armor, Decrypter, Encrypter } from "age-encryption";
import * as z from "zod/mini";
import { type Catalog, hasServer } from "../model/catalog/catalog.js";
import { usageError } from "../model/errors.js";
import type { Fields } from "../model/secret.js";
import type { YamlMapping } from "../yaml/render.js";
import { loadFields, storeFields } from "./local/records.js";

export interface ExportedLane {
  /** As a catalog spells it. */
  entry: YamlMapping;
  fields: Fields;
  /** Present if the values were exposed. No fields means all that are secret. */
  taint?: { fields: string[]; message: string };
}

/** A passphrase, or else recipients to seal for, or the text of an identity file to open with. */
export type SealKey = { passphrase: Buffer } | { recipients: string[] };
export type OpenKey = { passphrase: Buffer } | { identities: Buffer };

const FORMAT = "warden-export";

const content = z.object({
  format: z.literal(FORMAT),
  v: z.literal(1),
  lanes: z.array(
    z.object({
      entry: z.record(z.string(), z.any()),
      fields: z.array(z.tuple([z.string(), z.string(), z.boolean()])),
      taint: z.optional(z.object({ fields: z.array(z.string()), message: z.string() })),
    }),
  ),
});

export async function seal(lanes: readonly ExportedLane[], key: SealKey): Promise<Buffer> {
  const encrypter = new Encrypter();
  if ("passphrase" in key) encrypter.setPassphrase(key.passphrase.toString());
  else
    for (const [at, recipient] of key.recipients.entries())
      try {
        encrypter.addRecipient(recipient);
      } catch {
        const hint =
          "give the public key that `age-keygen` prints, which starts with age1; SSH keys do not work";
        throw usageError(`recipient ${at + 1} of --to is not an age recipient`, hint);
      }
  const stored = lanes.map((lane) => ({ ...lane, fields: storeFields(lane.fields) }));
  return Buffer.from(
    await encrypter.encrypt(JSON.stringify({ format: FORMAT, v: 1, lanes: stored })),
  );
}

export async function unseal(sealed: Buffer, key: OpenKey): Promise<ExportedLane[]> {
  const text = await decrypt(sealed, key).catch(() => {
    const means = "passphrase" in key ? "passphrase" : "identity";
    const hint = `check the ${means}; if it is right, the file is damaged, so ask for it again`;
    throw usageError(`that ${means} does not open the file`, hint);
  });
  try {
    return content
      .parse(JSON.parse(text))
      .lanes.map((lane) => ({ ...lane, fields: loadFields(lane.fields) }));
  } catch {
    const hint =
      "if it is a dotenv file, open it with `age -d` and import that; otherwise upgrade warden";
    throw usageError(
      "the file opens, but `warden export` did not write it, or a newer one did",
      hint,
    );
  }
}

async function decrypt(sealed: Buffer, key: OpenKey): Promise<string> {
  const decrypter = new Decrypter();
  if ("passphrase" in key) decrypter.addPassphrase(key.passphrase.toString());
  else
    for (const identity of key.identities.toString().match(/AGE-SECRET-KEY-[\w-]+/g) ?? [])
      decrypter.addIdentity(identity);
  const isArmored = !sealed.subarray(0, 4).equals(Buffer.from("age-"));
  return decrypter.decrypt(isArmored ? armor.decode(sealed.toString().trim()) : sealed, "text");
}

/** An exported lane as this catalog would spell it. The local store has only the usual engine. */
export function withoutDefaults(
  { engine, mount, ...rest }: YamlMapping,
  catalog: Catalog,
): YamlMapping {
  return {
    ...rest,
    mount: mount === "secret" ? undefined : mount,
    engine: engine === "kv2" || !hasServer(catalog) ? undefined : engine,
  };
}
