// An agent's request for a value. It holds no secret, so everyone may read it, unlike a proposal.
import { randomBytes } from "node:crypto";
import * as z from "zod/mini";
import { layerOf } from "../../model/catalog/layers.js";
import { type Fields, Secret } from "../../model/secret.js";
import { hijacksProcess, VARIABLE_NAME } from "../../model/catalog/variables.js";

const FIELD = "request";
const text = z.string().check(z.maxLength(4096));

const details = z.object({
  v: z.literal(1),
  variable: text.check(
    z.regex(VARIABLE_NAME),
    z.refine((name) => !hijacksProcess(name)),
  ),
  lane: text,
  /** Where the lane is yet to be made, the dotenv file that it will stand for. */
  file: z.optional(
    text.check(z.refine((file) => layerOf(file) !== undefined && !/^\/|^\.\.\//.test(file))),
  ),
  by: text,
  agent: z.boolean(),
  session: z.optional(text),
  at: z.iso.datetime(),
  message: text,
});

export type ValueRequest = z.infer<typeof details> & { id: string };

export const newRequestId = (): string => `r-${randomBytes(5).toString("hex")}`;
export const isRequestId = (id: string): boolean => /^r-[0-9a-f]{10}$/.test(id);

export function encodeRequest(request: Omit<ValueRequest, "v" | "id">): Fields {
  return new Map([[FIELD, new Secret(JSON.stringify({ v: 1, ...request }))]]);
}

/** Undefined for anything else that was left on the mount. */
export function decodeRequest(id: string, fields: Fields): ValueRequest | undefined {
  try {
    return { ...details.parse(JSON.parse(fields.get(FIELD)?.reveal() ?? "")), id };
  } catch {
    return undefined;
  }
}
