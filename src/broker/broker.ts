// Everything that a user can ask of warden, from plain data to plain data.
import { type Failure, toFailure } from "../model/errors.js";
import type { Secret } from "../model/secret.js";
import { type Binding, Call, type Note, type Shared } from "./call.js";

/** The operations that one module exports. It is loaded only when one of them is called. */
function from<Module, Name extends keyof Module>(
  load: () => Promise<Module>,
  names: Name[],
): { [Each in Name]: () => Promise<Module[Each]> } {
  const loaders = names.map((name) => [name, async () => (await load())[name]]);
  return Object.fromEntries(loaders) as ReturnType<typeof from<Module, Name>>;
}

const OPERATIONS = {
  ...from(() => import("./access/deliver.js"), ["collect", "renewLease", "endDelivery"]),
  ...from(() => import("./access/exports.js"), ["fingerprint", "exportMarks"]),
  ...from(() => import("./access/kept-modes.js"), ["keptMode", "keepMode"]),
  ...from(() => import("./access/permit-lanes.js"), ["run", "runInMode", "env", "access"]),
  ...from(() => import("./access/proxied.js"), ["awaitProxyNotes", "explainRejection"]),
  ...from(() => import("./access/wrapped.js"), ["unwrap"]),
  ...from(() => import("./allow.js"), ["permitAllowing", "allow", "disallow", "listAllowed"]),
  ...from(() => import("./audit.js"), ["auditLog", "digest"]),
  ...from(() => import("./bind.js"), ["bind"]),
  ...from(() => import("./check.js"), ["check"]),
  ...from(() => import("./export.js"), ["permitExport", "exportDotenv", "exportSealed"]),
  ...from(() => import("./exposure/mark.js"), ["markExposed", "clearMark"]),
  ...from(
    () => import("./exposure/scan-records.js"),
    ["permitRedaction", "markFound", "endRedaction"],
  ),
  ...from(() => import("./exposure/scan-values.js"), ["valuesToScan"]),
  ...from(() => import("./exposure/taint.js"), ["taint"]),
  ...from(() => import("./import/dotenv.js"), ["planImport", "importDotenv"]),
  ...from(() => import("./import/personal.js"), ["bringHome"]),
  ...from(() => import("./import/sealed.js"), ["importSealed"]),
  ...from(() => import("./lanes/add.js"), ["addLane"]),
  ...from(() => import("./lanes/describe.js"), ["list", "show"]),
  ...from(() => import("./lanes/discover.js"), ["discover", "coverage"]),
  ...from(() => import("./lanes/find.js"), ["find"]),
  ...from(() => import("./lanes/init.js"), ["init"]),
  ...from(() => import("./lanes/lint.js"), ["lint"]),
  ...from(
    () => import("./policy/policy.js"),
    ["applyPolicies", "verifyPolicies", "removePolicies"],
  ),
  ...from(() => import("./recover/history.js"), ["history"]),
  ...from(() => import("./recover/rollback.js"), ["rollback"]),
  ...from(() => import("./recover/undo.js"), ["planUndo", "undo"]),
  ...from(() => import("./relayed.js"), ["wasRelayed"]),
  ...from(() => import("./review/announce.js"), ["announceReviews"]),
  ...from(() => import("./review/review.js"), ["listReviews", "showReview", "decideReviews"]),
  ...from(() => import("./session/approval.js"), ["reviewCatalog", "approveCatalog"]),
  ...from(
    () => import("./session/route.js"),
    ["confirmRoute", "openRelay", "openProxy", "logDenial"],
  ),
  ...from(() => import("./variables/requests.js"), ["request"]),
  ...from(() => import("./variables/share.js"), ["share"]),
  ...from(() => import("./variables/unset.js"), ["unset", "leaveInFiles"]),
  ...from(() => import("./variables/wanted.js"), ["wantedVariables"]),
  ...from(() => import("./write-steps.js"), ["beginWrite", "finishWrite", "abandonWrite"]),
  ...from(() => import("./write/rotate.js"), ["maskStderr"]),
  delete: async () => (await import("./recover/rollback.js")).softDelete,
  renderPolicies: async () => (await import("./policy/policy.js")).renderAll,
  hangUp: () => Promise.resolve((call: Call) => call.abandonAll()),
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
