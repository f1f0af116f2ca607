import * as z from "zod/mini";
import { EVENT_KINDS } from "../../model/audit-event.js";
import { layerOf } from "../../model/catalog/layers.js";
import { hijacksProcess, VARIABLE_NAME } from "../../model/catalog/variables.js";
import { parseJson } from "../../text/text.js";

// The JSON in the ledger's records.
const text = z.string().check(z.maxLength(4096));
const version = z.int().check(z.nonnegative());

const proposal = z.object({
  lane: text,
  /** Catalogs without a name share a folder, so the lane's id alone does not name the secret. */
  mount: text,
  path: text,
  /** `touched` covers only the fields that a put changes. */
  base: z.object({ version, digest: text, touched: z.optional(text) }),
  by: text,
  agent: z.boolean(),
  session: z.optional(text),
  person: z.optional(text),
  user: z.optional(text),
  entity: z.optional(z.string().check(z.regex(/^[\w.-]{1,64}$/))),
  /** A command issued the value, so this may be its only copy. */
  issued: z.optional(z.boolean()),
  at: z.iso.datetime(),
  mode: z.string().check(z.regex(/^[a-z]{1,16}$/)),
  message: z.optional(text),
  /** Why it waits. */
  rule: text,
  reason: text,
  action: z.enum(["put", "rollback", "delete"]),
  removes: z.optional(z.array(text)),
  to: z.optional(version.check(z.positive())),
});

const request = z.object({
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

const record = z.object({
  v: z.literal(1),
  time: z.iso.datetime(),
  caller: text,
  agent: z.boolean(),
  session: z.optional(text),
  person: z.optional(text),
  event: z.enum(EVENT_KINDS),
  mode: text,
  outcome: text,
  lane: z.optional(text),
  version: z.optional(version),
  proposal: z.optional(text),
  rule: z.optional(text),
  message: z.optional(text),
});

/** By the name of the field that holds each. */
const SCHEMAS = { proposal, request, record };

export type StoredRecords = {
  [Kind in keyof typeof SCHEMAS]: z.infer<(typeof SCHEMAS)[Kind]>;
};

export function parseAs<Kind extends keyof StoredRecords>(
  kind: Kind,
  json: string,
): StoredRecords[Kind] | undefined {
  const content = parseJson(json) as { v?: unknown } | null | undefined;
  if (content?.v !== 1) return undefined;
  return SCHEMAS[kind].safeParse(content).data as StoredRecords[Kind] | undefined;
}
