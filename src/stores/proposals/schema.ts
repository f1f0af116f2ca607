import * as z from "zod/mini";
import { EVENT_KINDS } from "../../model/audit-event.js";

const text = z.string().check(z.maxLength(4096));
const version = z.int().check(z.nonnegative());

const details = z.object({
  lane: text,
  /** Catalogs without a name share a folder, so the lane's id alone does not say which secret is meant. */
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
});

export type ProposalDetails = z.infer<typeof details>;

const stored = z.extend(details, {
  action: z.enum(["put", "rollback", "delete"]),
  removes: z.optional(z.array(text)),
  to: z.optional(version.check(z.positive())),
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

export type StoredRecord = z.infer<typeof record>;

/** An agent's token can store anything on the mount, so nothing is taken on trust. */
function parse<Shape>(schema: z.ZodMiniType<Shape>, json: string): Shape | undefined {
  try {
    const content = JSON.parse(json) as { v?: unknown };
    return content.v === 1 ? schema.parse(content) : undefined;
  } catch {
    return undefined;
  }
}

export const parseDetails = (json: string): z.infer<typeof stored> | undefined =>
  parse(stored, json);
export const parseRecord = (json: string): StoredRecord | undefined => parse(record, json);
