// Everything that a user can ask of warden, from plain data to plain data.
import { type Failure, toFailure } from "../model/errors.js";
import type { Secret } from "../model/secret.js";
import { type Binding, Call, type Note, type Shared } from "./call.js";
import type { HookDenial } from "./session/route.js";

/** The hook also sends the catalog that it used. The parent logs its own instead. */
type LogDenial = (call: Call, denial: HookDenial & { catalog?: string }) => void;

/** Only the operation that is called gets loaded. Those under one comment are the steps of one command. */
const OPERATIONS = {
  list: async () => (await import("./lanes/describe.js")).list,
  show: async () => (await import("./lanes/describe.js")).show,
  find: async () => (await import("./lanes/find.js")).find,
  init: async () => (await import("./lanes/init.js")).init,
  lint: async () => (await import("./lanes/lint.js")).lint,
  addLane: async () => (await import("./lanes/add.js")).addLane,
  discover: async () => (await import("./lanes/discover.js")).discover,
  coverage: async () => (await import("./lanes/discover.js")).coverage,
  check: async () => (await import("./check.js")).check,
  fingerprint: async () => (await import("./access/fingerprint.js")).fingerprintOf,
  history: async () => (await import("./recover/history.js")).history,
  rollback: async () => (await import("./recover/rollback.js")).rollback,
  delete: async () => (await import("./recover/rollback.js")).softDelete,
  listReviews: async () => (await import("./review/review.js")).listReviews,
  showReview: async () => (await import("./review/review.js")).showReview,
  decideReviews: async () => (await import("./review/review.js")).decideReviews,
  announceReviews: async () => (await import("./review/announce.js")).announceReviews,
  taint: async () => (await import("./exposure/taint.js")).taint,
  markExposed: async () => (await import("./exposure/mark.js")).markExposed,
  clearMark: async () => (await import("./exposure/mark.js")).clearMark,
  auditLog: async () => (await import("./audit.js")).auditLog,
  digest: async () => (await import("./audit.js")).digest,
  renderPolicies: async () => (await import("./policy/policy.js")).renderAll,
  applyPolicies: async () => (await import("./policy/policy.js")).applyPolicies,
  verifyPolicies: async () => (await import("./policy/policy.js")).verifyPolicies,
  removePolicies: async () => (await import("./policy/policy.js")).removePolicies,
  permitExport: async () => (await import("./export.js")).permitExport,
  exportDotenv: async () => (await import("./export.js")).exportDotenv,
  exportSealed: async () => (await import("./export.js")).exportSealed,
  unset: async () => (await import("./variables/unset.js")).unset,
  request: async () => (await import("./variables/requests.js")).request,
  // access, run, env and unwrap
  run: async () => (await import("./access/permit-lanes.js")).run,
  keptMode: async () => (await import("./access/kept-modes.js")).keptMode,
  keepMode: async () => (await import("./access/kept-modes.js")).keepMode,
  runInMode: async () => (await import("./access/permit-lanes.js")).runInMode,
  env: async () => (await import("./access/permit-lanes.js")).env,
  exportMarks: async () => (await import("./access/exports.js")).exportMarks,
  access: async () => (await import("./access/permit-lanes.js")).access,
  unwrap: async () => (await import("./access/wrapped.js")).permitUnwrap,
  collect: async () => (await import("./access/deliver.js")).collect,
  renewLease: async () => (await import("./access/deliver.js")).renewLease,
  awaitProxyNotes: async () => (await import("./access/proxied.js")).awaitProxyNotes,
  explainRejection: async () => (await import("./access/proxied.js")).explainRejection,
  endDelivery: async () => (await import("./access/deliver.js")).endDelivery,
  // put and set
  beginWrite: async () => (await import("./write-steps.js")).beginWrite,
  maskStderr: async () => (await import("./write/rotate.js")).maskStderr,
  finishWrite: async () => (await import("./write-steps.js")).finishWrite,
  abandonWrite: async () => (await import("./write-steps.js")).abandonWrite,
  wantedVariables: async () => (await import("./variables/wanted.js")).wantedVariables,
  share: async () => (await import("./variables/share.js")).share,
  bringHome: async () => (await import("./import/personal.js")).bringHome,
  // import
  planImport: async () => (await import("./import/dotenv.js")).planImport,
  importDotenv: async () => (await import("./import/dotenv.js")).importDotenv,
  leaveInFiles: async () => (await import("./variables/unset.js")).leaveInFiles,
  importSealed: async () => (await import("./import/sealed.js")).importSealed,
  // bind
  bind: async () => (await import("./bind.js")).bind,
  // scan
  permitRedaction: async () => (await import("./exposure/scan-records.js")).permitRedaction,
  valuesToScan: async () => (await import("./exposure/scan-values.js")).valuesToScan,
  markFound: async () => (await import("./exposure/scan-records.js")).markFound,
  endRedaction: async () => (await import("./exposure/scan-records.js")).endRedaction,
  // session
  reviewCatalog: async () => (await import("./session/approval.js")).reviewCatalog,
  approveCatalog: async () => (await import("./session/approval.js")).approveCatalog,
  hangUp: () => Promise.resolve((call: Call) => call.abandonAll()),
  confirmRoute: async () => (await import("./session/route.js")).confirmRoute,
  openRelay: async () => (await import("./session/route.js")).openRelay,
  logDenial: async (): Promise<LogDenial> => (await import("./session/route.js")).logDenial,
  // allow
  permitAllowing: async () => (await import("./allow.js")).permitAllowing,
  allow: async () => (await import("./allow.js")).allow,
  disallow: async () => (await import("./allow.js")).disallow,
  listAllowed: async () => (await import("./allow.js")).listAllowed,
  // undo
  planUndo: async () => (await import("./recover/undo.js")).planUndo,
  undo: async () => (await import("./recover/undo.js")).undo,
};

export type OperationName = keyof typeof OPERATIONS;
type Operation<Name extends OperationName> = Awaited<ReturnType<(typeof OPERATIONS)[Name]>>;

/** What can cross to another process: JSON, bytes and `Secret`s. Anything else makes the operation's type unusable. */
type Plain<T> = T extends string | number | boolean | null | undefined | Secret | Buffer
  ? T
  : T extends
        | Error
        | ReadonlyMap<unknown, unknown>
        | ReadonlySet<unknown>
        | ((...args: never[]) => unknown)
    ? never
    : { [Key in keyof T]: Plain<T[Key]> };
type OnlyIfPlain<T> = [T] extends [Plain<T>] ? T : { notPlainData: never };

export type RequestOf<Name extends OperationName> =
  Parameters<Operation<Name>> extends [Call, infer Request] ? OnlyIfPlain<Request> : null;
export type ResultOf<Name extends OperationName> = OnlyIfPlain<
  Awaited<ReturnType<Operation<Name>>>
>;

export type Reply<Result> = { notes: Note[] } & (
  { result: Result; failure?: undefined } | { failure: Failure }
);

/** No operation throws, prints, runs a command that the caller names, or opens a path that the caller names. */
export type Broker = {
  [Name in OperationName]: (request: RequestOf<Name>) => Promise<Reply<ResultOf<Name>>>;
};

export function createBroker(binding: Binding): Broker {
  const shared: Shared = { open: new Map() };
  const serve = async (load: () => Promise<unknown>, request: unknown): Promise<Reply<unknown>> => {
    const call = new Call(binding, shared);
    try {
      const operation = (await load()) as (call: Call, request: unknown) => unknown;
      return { result: await operation(call, request), notes: call.notes };
    } catch (error) {
      return { failure: toFailure(error), notes: call.notes };
    }
  };
  return Object.fromEntries(
    Object.entries(OPERATIONS).map(([name, load]) => [
      name,
      (request: unknown) => serve(load, request),
    ]),
  ) as Broker;
}
