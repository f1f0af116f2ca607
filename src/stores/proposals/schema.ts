import * as z from "zod/mini";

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

/** An agent's token can store anything on the mount, so nothing is taken on trust. */
export function parseDetails(json: string): z.infer<typeof stored> | undefined {
  try {
    const content = JSON.parse(json) as { v?: unknown };
    return content.v === 1 ? stored.parse(content) : undefined;
  } catch {
    return undefined;
  }
}
