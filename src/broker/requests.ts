// What each operation accepts from another process. Only a session's parent loads this file.
import * as z from "zod/mini";
import { array, literal, optional, strictObject as object } from "zod/mini";
import { ENV_FORMATS, FORMATS } from "../model/delivery.js";
import { type ErrorCode, EXIT } from "../model/errors.js";
import { MODEL_PROVIDERS } from "../model/hosts/model-hosts.js";
import { Secret } from "../model/secret.js";
import type { YamlValue } from "../yaml/render.js";
import type { OperationName, RequestOf } from "./broker.js";

const nothing = z.null();
const text = z.string();
const texts = array(text);
const number = z.number();
const flag = z.boolean();
const bytes = z.custom<Buffer>((value) => Buffer.isBuffer(value));
const secret = z.instanceof(Secret);
const maybeText = optional(text);
const maybeTexts = optional(texts);
const maybeNumber = optional(number);
const maybeFlag = optional(flag);

const yamlValue: z.ZodMiniType<YamlValue> = z.lazy(() =>
  z.union([text, number, flag, texts, z.record(text, yamlValue)]),
);

const format = optional(z.enum(FORMATS));
const envDelivery = object({
  mode: literal("env"),
  unsafe: flag,
  toTerminal: flag,
  format: z.enum(ENV_FORMATS),
});
const delivery = z.discriminatedUnion("mode", [
  envDelivery,
  object({ mode: literal("stdout"), unsafe: flag, format }),
  object({
    mode: literal("exec"),
    programNames: texts,
    noMask: flag,
    noProxy: maybeFlag,
    keepToken: flag,
    program: maybeText,
    callerHas: maybeTexts,
  }),
  object({
    mode: literal("out"),
    force: flag,
    format,
    file: text,
    replaces: optional(object({ bytes, isPrivate: flag })),
  }),
  object({ mode: literal("wrap"), seconds: number }),
  object({ mode: literal("fingerprint") }),
]);

// Requests that several operations take.
const byId = object({ id: text });
const oneLane = object({ lane: text });
const someLanes = object({ lanes: texts });
const access = object({ lanes: texts, field: maybeText, delivery });
const discover = object({ mount: text, prefix: maybeText, owner: maybeText, dryRun: maybeFlag });
const rollback = object({ lane: text, message: maybeText, to: maybeNumber });
const auditFilter = object({
  since: number,
  lane: maybeText,
  session: maybeText,
  caller: maybeText,
  agent: maybeText,
  event: maybeText,
  mode: maybeText,
  outcome: maybeText,
});
const dotenvImport = object({
  files: array(object({ paths: z.tuple([text], text), content: bytes, isCommitted: maybeFlag })),
  foldersInNextOrder: texts,
  secret: maybeTexts,
  public: maybeTexts,
  replace: maybeFlag,
  remove: maybeFlag,
  strands: maybeFlag,
  split: maybeFlag,
  movedFrom: maybeText,
  id: maybeText,
  mount: maybeText,
  path: maybeText,
  owner: maybeText,
});
const undoSpan = object({
  since: number,
  session: maybeText,
  agent: maybeText,
  for: maybeText,
  everyone: maybeFlag,
});

// Parts of requests.
const where = object({ cwd: text, environment: maybeText, nodeEnv: maybeText });
const variable = { name: text, lane: maybeText, local: maybeFlag, where };
const write = { message: maybeText, force: maybeFlag };
const policyChange = {
  dryRun: maybeFlag,
  force: maybeFlag,
  prune: maybeFlag,
  accepted: maybeTexts,
};
const modeQuestion = { cwd: text, steps: array(texts), choices: texts };
const toolUse = object({ id: maybeText, turn: maybeText, name: text, input: text });
const passphrase = object({ passphrase: bytes });
const author = object({
  at: text,
  by: text,
  agent: flag,
  mode: text,
  made: maybeText,
  session: maybeText,
  person: maybeText,
  message: maybeText,
  proposal: maybeText,
  approvedBy: maybeText,
  user: maybeText,
  entity: maybeText,
});

/** One for each of `OPERATIONS` in broker.ts, grouped by command. */
const SCHEMAS = {
  list: nothing,
  show: oneLane,
  find: object({ need: text, limit: number }),
  init: object({ store: optional(z.enum(["openbao", "local"])) }),
  lint: nothing,
  addLane: object({ entry: z.record(text, yamlValue), force: flag }),
  discover,
  coverage: discover,
  check: someLanes,
  fingerprint: object({ value: secret }),
  history: oneLane,
  rollback,
  delete: rollback,
  listReviews: nothing,
  showReview: byId,
  decideReviews: object({
    verb: z.enum(["approve", "reject", "renew"]),
    ids: texts,
    prefix: maybeText,
    reason: maybeText,
    revoked: maybeFlag,
  }),
  announceReviews: nothing,
  taint: someLanes,
  markExposed: object({
    lanes: texts,
    version: maybeNumber,
    fields: maybeTexts,
    message: maybeText,
  }),
  clearMark: someLanes,
  auditLog: z.union([auditFilter, object({ next: text })]),
  digest: auditFilter,
  renderPolicies: nothing,
  applyPolicies: object(policyChange),
  verifyPolicies: nothing,
  removePolicies: object({ ...policyChange, name: maybeText }),
  permitExport: someLanes,
  exportDotenv: someLanes,
  exportSealed: object({
    lanes: texts,
    key: z.union([passphrase, object({ recipients: texts })]),
    withoutLocal: maybeFlag,
  }),
  unset: object({ ...variable, message: maybeText }),
  request: object({ ...variable, reason: text }),

  run: object({ where, delivery }),
  keptMode: object(modeQuestion),
  keepMode: object({ ...modeQuestion, mode: text }),
  runInMode: object({ cwd: text, mode: text, delivery }),
  env: object({ where, delivery: envDelivery }),
  exportMarks: object({ values: array(secret) }),
  access,
  unwrap: access,
  collect: object({ id: text, input: optional(bytes) }),
  renewLease: object({ id: text, lane: text }),
  awaitProxyNotes: byId,
  explainRejection: byId,
  endDelivery: object({
    id: text,
    outcome: z.enum([
      "over",
      "handed-over",
      "git-would-track",
      "git-cannot-tell",
      "not-found",
      "not-executable",
    ]),
  }),

  beginWrite: z.discriminatedUnion("mode", [
    object({
      ...write,
      mode: literal("put"),
      from: z.enum(["input", "random", "command"]),
      lane: text,
      field: maybeText,
      raw: maybeFlag,
      additive: maybeFlag,
      sha256: maybeText,
      expect: maybeText,
    }),
    object({
      ...write,
      ...variable,
      mode: literal("set"),
      from: z.enum(["input", "random"]),
      file: maybeText,
    }),
  ]),
  maskStderr: object({
    id: text,
    stderr: bytes,
    output: bytes,
    tokens: array(object({ name: text, secret })),
  }),
  finishWrite: object({
    id: text,
    input: optional(bytes),
    command: optional(object({ program: text, failure: maybeText })),
  }),
  abandonWrite: object({ id: text, code: z.enum(Object.keys(EXIT) as ErrorCode[]) }),
  wantedVariables: object({ lane: maybeText, where }),
  share: object({ ...variable, message: maybeText }),
  bringHome: oneLane,

  planImport: dotenvImport,
  importDotenv: dotenvImport,
  leaveInFiles: object({ putBack: array(object({ lane: text, variables: texts })) }),
  importSealed: object({
    content: bytes,
    key: z.union([passphrase, object({ identities: bytes })]),
    replace: flag,
  }),

  bind: object({ ...variable, hosts: texts, remove: maybeFlag }),

  permitRedaction: nothing,
  valuesToScan: nothing,
  markFound: object({
    lane: text,
    exposures: array(object({ version: maybeNumber, fields: texts })),
  }),
  endRedaction: object({ lanes: array(object({ lane: text, isComplete: flag })) }),

  reviewCatalog: object({ isLaunched: flag }),
  approveCatalog: byId,
  hangUp: nothing,
  confirmRoute: object({
    env: z.record(text, maybeText),
    cwd: text,
    files: texts,
    use: optional(toolUse),
    conversation: optional(object({ harness: text, id: text })),
  }),
  wasRelayed: toolUse,
  openRelay: nothing,
  openProxy: object({
    providers: array(z.enum(MODEL_PROVIDERS)),
    gateways: array(z.url({ protocol: /^https?$/ })),
    hasNoHook: optional(literal(true)),
    awsLogin: z.record(text, maybeText),
  }),
  logDenial: object({ lane: maybeText, program: maybeText, rule: maybeText, catalog: maybeText }),

  permitAllowing: nothing,
  allow: object({ all: array(object({ what: text, values: array(secret) })) }),
  disallow: object({ names: texts }),
  listAllowed: nothing,

  planUndo: undoSpan,
  undo: object({
    span: undoSpan,
    lane: text,
    message: text,
    from: object({
      action: z.enum(["write", "delete"]),
      state: z.enum(["readable", "deleted", "destroyed"]),
      version: number,
      createdAt: text,
      author: optional(author),
    }),
  }),
};

/** Makes every key required, so that an optional key which one side lacks is a difference. */
type Shape<T> = T extends Secret | Buffer
  ? T
  : T extends readonly (infer Item)[]
    ? Shape<Item>[]
    : T extends object
      ? { [Key in keyof T]-?: { value: Shape<T[Key]> } }
      : T;
type IsSame<A, B> = [Shape<A>, Shape<B>] extends [Shape<B>, Shape<A>] ? true : false;

type MatchingSchemas = {
  [Name in OperationName]: IsSame<z.output<(typeof SCHEMAS)[Name]>, RequestOf<Name>> extends true
    ? z.ZodMiniType
    : never;
};

/** A type error on this line names the operation whose schema and request type differ. */
export const REQUESTS: MatchingSchemas = SCHEMAS;

/** Undefined for a request that does not fit. zod's reasons are dropped, since they quote keys. */
export function parseRequest<Name extends OperationName>(
  name: Name,
  request: unknown,
): RequestOf<Name> | undefined {
  const schema: z.ZodMiniType = REQUESTS[name];
  return schema.safeParse(request).data as RequestOf<Name> | undefined;
}
