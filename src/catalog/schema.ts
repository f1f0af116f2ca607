import { posix } from "node:path";
import * as z from "zod/mini";
import { WRITE_POLICIES } from "../model/catalog/catalog.js";
import { PROPOSALS_MOUNT } from "../model/store.js";
import { trimSlashes } from "../text/text.js";
import { hijacksProcess, VARIABLE_NAME } from "../model/catalog/variables.js";
import { fraction, number, text } from "../yaml/scalars.js";
import { hostsSchema, requestsSchema } from "./hosts.js";

// Scalars arrive as text (see YamlFile), and each message follows the name of its key.

const texts = z.array(text);

function oneOf<const T extends readonly string[]>(words: T): z.ZodMiniType<T[number], string> {
  const message = `must be ${words.slice(0, -1).join(", ")}${words.length > 1 ? " or " : ""}${words.at(-1) ?? ""}`;
  return z.pipe(
    z.string().check(z.toLowerCase()),
    z.enum(words, message) as z.ZodMiniType<T[number], string>,
  );
}

/** Becomes part of a policy's name, which the server puts in lower case. */
const policySuffix = z
  .string()
  .check(
    z.toLowerCase(),
    z.regex(/^[A-Za-z0-9]([\w-]{0,62}[A-Za-z0-9])?$/, "may hold only letters, digits, - and _"),
  );

/** In a policy, `*`, a leading `+`, `{{` and `${` would stand for more than themselves. */
function isPlainSegment(segment: string): boolean {
  return !/^\.{0,2}$|^[+\s]|\s$|[*\p{Cc}\p{Cs}]|[{$]\{/u.test(segment);
}

const storePath = z.string().check(
  z.overwrite(trimSlashes),
  z.maxLength(512, "is over the limit of 512 characters"),
  z.refine(
    (path) => path.split("/").every(isPlainSegment),
    "must be names joined by /, none of them empty, . or .., and without *, {{, ${ or a leading +",
  ),
);

/** Reading these gives tokens and proposals, not a lane's secret. */
const RESERVED_MOUNTS = ["sys", "auth", "identity", "cubbyhole", PROPOSALS_MOUNT];
const isFreeMount = (mount: string): boolean =>
  !RESERVED_MOUNTS.includes(mount.split("/")[0] ?? "");

const variable = z.string().check(
  z.regex(VARIABLE_NAME, "has a variable name that is not letters, digits and _"),
  z.refine((name) => !hijacksProcess(name), {
    error: ({ input }) =>
      `may not set ${String(input)}: that variable changes what a process runs or trusts`,
  }),
);

const variables = z.record(variable, text);

const relativeFile = text.check(
  z.overwrite((path) => posix.normalize(path.replaceAll("\\", "/"))),
  z.regex(/^[^/~].{0,1024}$/, "must be a path relative to the catalog, such as apps/api/.env"),
);

export const laneSchema = z.strictObject({
  id: z
    .string()
    .check(
      z.regex(
        /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_./-]{0,127}$/u,
        "may hold only letters, digits, . / - and _",
      ),
    ),
  title: z.optional(z.string()),
  keywords: z.optional(texts),
  owner: z.optional(z.string()),
  risk: z._default(oneOf(["high", "low"]), "high"),
  engine: z.optional(oneOf(["kv2", "kv1", "dynamic"])),
  mount: z.optional(
    storePath.check(z.refine(isFreeMount, "is reserved by the store or by warden")),
  ),
  path: z.optional(storePath),
  params: z.optional(
    z.record(
      z
        .string()
        .check(z.regex(/^[a-z][a-z0-9_]*$/, "has a name that is not small letters, digits and _")),
      z.union([z.string(), texts], "must be text, or a list of texts"),
    ),
  ),
  env: z.optional(variables),
  files: z.optional(variables),
  public: z.optional(texts),
  optional: z.optional(texts),
  dotenv: z.optional(relativeFile),
  stays: z.optional(texts),
  extends: z.optional(z.union([text, texts], "must be a lane's id, or a list of them")),
  hosts: z.optional(hostsSchema),
  requests: z.optional(requestsSchema),
  commands: z.optional(texts),
  agents: z.optional(z.array(policySuffix)),
  route: z.optional(text),
  interim: z.optional(
    z.strictObject({ owner: text, until: z.iso.date("must be a date such as 2030-01-31") }),
  ),
  status: z.optional(oneOf(["draft"])),
  proposed: z.optional(
    z.strictObject({
      by: text,
      at: z.iso.datetime("must be a time such as 2030-01-31T12:00:00Z"),
      reason: text,
      verdict: z.optional(text),
      similarity: z.optional(fraction),
      nearest: z.optional(texts),
    }),
  ),
  writes: z.optional(oneOf(WRITE_POLICIES)),
  lock: z.optional(
    z.strictObject({
      writers: z.optional(texts),
      approvals: z.optional(number(/^[1-9]$/, "must be 1 to 9")),
      checksum: z.optional(
        z.pipe(
          oneOf(["true", "false"]),
          z.transform((flag) => flag === "true"),
        ),
      ),
    }),
  ),
});

export const catalogSchema = z.strictObject({
  version: z.literal("1", "must be 1; a higher one needs a newer warden"),
  name: z.optional(policySuffix),
  store: z._default(oneOf(["openbao", "local"]), "openbao"),
  project: z.optional(policySuffix),
  writes: z._default(oneOf(WRITE_POLICIES), "conflicts"),
  lanes: z._default(z.array(laneSchema), []),
});

export type LaneEntry = z.infer<typeof laneSchema>;
