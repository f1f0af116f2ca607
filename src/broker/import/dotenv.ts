import { basename } from "node:path";
import { readAllowed } from "../../audit/allowed-values.js";
import { dotenvTooLarge, type LineEdit } from "../../catalog/dotenv/file.js";
import { dotenvLanes, pathFromCatalog } from "../../catalog/dotenv/nearest.js";
import type { Loading } from "../../catalog/dotenv/order.js";
import { movedComment, readDotenv } from "../../catalog/dotenv/parse.js";
import {
  type FileToPlan,
  type FoundValue,
  planLanes,
  usualLaneId,
} from "../../catalog/dotenv/plan.js";
import {
  type DotenvFile,
  type LeftLine,
  type Split,
  splitFiles,
} from "../../catalog/dotenv/split.js";
import { isSetting } from "../../detect/stored.js";
import {
  type Catalog,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { layerOf } from "../../model/catalog/layers.js";
import { decodeText } from "../../model/decode.js";
import { usageError } from "../../model/errors.js";
import type { NamedSecret } from "../../model/secret.js";
import { withLock } from "../../os/lock.js";
import { ownerOfNewLane } from "../../rules/new-lanes.js";
import { becomesPublic } from "../../rules/writes.js";
import { allow } from "../allow.js";
import type { Call } from "../call.js";
import { isExportable } from "../export.js";
import { boundaryNote } from "../lanes/usage.js";
import { describeStored, type ImportedLane } from "./outcome.js";
import { permitPublic, planPutBack, type PutBack, valuesToPutBack } from "./put-back.js";
import { recover, recoverGoneFiles, type Search } from "./recover.js";
import { storeLanes } from "./store-lanes.js";

const MAX_LINES_SET = 5000;

export interface FileToImport {
  /** In real folders. Any after the first are links to the same file. None is opened here. */
  paths: [string, ...string[]];
  content: Buffer;
  isCommitted?: boolean;
}

export interface ImportRequest extends Search, Loading {
  files: FileToImport[];
  secret?: string[];
  public?: string[];
  replace?: boolean;
  /** The caller is going to change the files. */
  remove?: boolean;
  /** Some tool would then lose a value. */
  strands?: boolean;
}

/** By name alone, for each file in the request. */
export interface FileSplit {
  moves: string[];
  stays: string[];
  skipped: LeftLine[];
  /** What earlier imports moved. */
  held: string[];
  putBack: PutBack[];
}

type PlannedSplit = Split & Pick<FileSplit, "held" | "putBack">;

export interface Imported {
  /** `edits` put a comment in place of each line whose value is now stored. `values` go back into the file. */
  files: (FileSplit & { recovered: string[]; edits: LineEdit[]; values: NamedSecret[] })[];
  lanes: ImportedLane[];
  remarks: string[];
}

/** What an import would move. Nothing is stored. */
export async function planImport(call: Call, request: ImportRequest): Promise<FileSplit[]> {
  return (await split(call, request)).splits.map(namesIn);
}

export async function importDotenv(call: Call, request: ImportRequest): Promise<Imported> {
  const { splits, loading, catalog } = await split(call, request);
  if (request.strands) {
    const action = "take out lines that a tool still needs";
    call.requirePerson(action, "warden import --remove", { mode: "import" });
  }
  const found: FoundValue[][] = [];
  for (const { paths, content } of request.files) {
    const text = decodeText(content, paths[0], "usage");
    found.push(await recover(call, pathFromCatalog(catalog.file, paths[0]), text, request));
  }
  const isPublic = (name: string, isPlain: boolean): boolean =>
    becomesPublic(call.caller, { isPlain, isSettled: request.secret?.includes(name) === true });
  const files = splits.flatMap(({ file: { paths }, moves, stays }, at): FileToPlan[] => [
    {
      path: paths[0],
      stays: request.public?.filter((name) => stays.includes(name)),
      values: [
        ...(found[at] ?? []),
        ...moves.map(({ name, value, isPlain }) => ({
          name,
          value,
          isPublic: isPublic(name, isPlain),
        })),
      ],
    },
    ...paths.slice(1).map((path) => ({ path, values: [], sameAs: paths[0] })),
  ]);
  const { id, path } = request;
  const first = files[0]?.path ?? "";
  if ((id ?? path) !== undefined && files.length > 1) {
    const hint = "import the files one by one, or leave that option out";
    throw usageError(`--${id === undefined ? "path" : "id"} is for one file`, hint);
  }
  const gone = await recoverGoneFiles(call, files, request);
  const plans = planLanes(catalog, [...files, ...gone], {
    ...request,
    ...loading,
    owner: ownerOfNewLane(call.caller, request.owner),
  });
  // Before anything is stored, so that a conflict leaves all as it is.
  const returning = new Map<DotenvFile, NamedSecret[]>();
  for (const { file, putBack } of request.remove ? splits : []) {
    const values = putBack.map((each) =>
      valuesToPutBack(call, file, each, request.replace === true),
    );
    returning.set(file, (await Promise.all(values)).flat());
  }
  const message = `imported from ${files.length > 1 ? "dotenv files" : basename(first)}`;
  const storing = { mode: "import", message, unverified: true, replace: request.replace === true };
  // Imports take turns, so that two of one file both succeed.
  const stored = await withLock(`${catalog.file}.import`, () => storeLanes(call, plans, storing));

  await allowPublic(call, splits, [...returning.values()].flat(), request.public);

  const laneOf = new Map(
    plans.flatMap(({ lane, values }) => [...values.values()].map(({ value }) => [value, lane.id])),
  );
  return {
    files: splits.map((each, at) => {
      const lanes = new Map(
        each.moves.flatMap(({ name, value }) =>
          laneOf.has(value) ? [[name, laneOf.get(value)]] : [],
        ),
      );
      const edits = each.moves.map(({ from, to, name, style }) => ({
        from,
        to,
        text: movedComment(name, lanes.get(name) ?? "", style),
      }));
      const recovered = found[at]?.map(({ name }) => name) ?? [];
      return { ...namesIn(each), recovered, edits, values: returning.get(each.file) ?? [] };
    }),
    lanes: stored
      .filter(
        ({ plan }) => plan.values.size > 0 || files.some((file) => file.path === plan.lane.dotenv),
      )
      .map(describeStored),
    remarks: [
      ...gone.map(
        (file) => `${file.path} is gone, with its settings, but its secrets are found again`,
      ),
      ...describeStillHeld(catalog, splits, request.public),
      ...describeOrders(splits, loading),
      plans.some(({ entry, values }) => entry && values.size > 0)
        ? boundaryNote(catalog, "what was imported")
        : undefined,
    ].filter((remark) => remark !== undefined),
  };
}

/** Allows the values that stay in the files, so that the hook and sessions do not treat them as secrets. */
async function allowPublic(
  call: Call,
  splits: Split[],
  returning: NamedSecret[],
  names: string[] = [],
): Promise<void> {
  const inFiles = splits
    .flatMap(({ file }) => file.statements)
    .flatMap((line) => (line.kind === "value" ? { name: line.name, secret: line.value } : []));
  const all = [...inFiles, ...returning].filter(
    ({ name, secret }) => names.includes(name) && !isSetting(name, secret),
  );
  if (all.length > 0)
    await allow(call, { all: all.map(({ name, secret }) => ({ what: name, values: [secret] })) });
}

function namesIn({ moves, stays, skipped, held, putBack }: PlannedSplit): FileSplit {
  const moving = new Set(moves.map(({ name }) => name));
  return { moves: [...moving], stays: [...new Set(stays)], skipped, held, putBack };
}

/** Loaders disagree on which wins, where `.env.local` and `.env.MODE` both set a variable. */
function describeOrders(splits: Split[], { foldersInNextOrder }: Loading): string[] {
  const all = splits.flatMap(({ file: { paths }, moves }) =>
    moves.map(({ name }) => ({ name, file: paths[0], ...layerOf(paths[0]) })),
  );
  const local = new Set(
    all.flatMap((each) => (each.isLocal && !each.environment ? `${each.folder} ${each.name}` : [])),
  );
  const contested = all.filter(
    ({ name, folder = "", environment, isLocal }) =>
      environment &&
      !isLocal &&
      local.has(`${folder} ${name}`) &&
      !foldersInNextOrder.includes(folder),
  );
  const files = [...new Set(contested.map(({ file }) => file))];
  return files.length > 0 ? [`as in Vite, .env.local gives way to ${files.join(", ")}`] : [];
}

function describeStillHeld(
  catalog: Catalog,
  splits: PlannedSplit[],
  names: string[] = [],
): string[] {
  const putBack = splits.flatMap((each) => each.putBack);
  return dotenvLanes(catalog).flatMap((lane) => {
    const leaving = putBack.find((each) => each.lane === lane.id)?.variables ?? [];
    const left = namesOf(lane).filter((name) => names.includes(name) && !leaving.includes(name));
    return left.length > 0
      ? `${lane.id} still delivers ${left.join(", ")}, for ${lane.dotenv}`
      : [];
  });
}

const namesOf = (lane: ServedLane): string[] => variablesOf(lane).map(([name]) => name);

async function split(
  call: Call,
  request: ImportRequest,
): Promise<{ splits: PlannedSplit[]; loading: Loading; catalog: Catalog }> {
  const catalog = await call.catalog();
  const relative = (path: string): string => pathFromCatalog(catalog.file, path);
  const isAllowed = readAllowed(call.folders);
  const files = request.files.map(({ paths, content, isCommitted }): DotenvFile => {
    const statements = readDotenv(decodeText(content, paths[0], "usage"), isAllowed);
    if (statements.length > MAX_LINES_SET)
      throw dotenvTooLarge(paths[0], `${MAX_LINES_SET} variables`);
    return { paths: paths.map(relative) as DotenvFile["paths"], statements, isCommitted };
  });
  const { secret = [], public: kept = [] } = request;
  if (kept.length > 0) permitPublic(call);
  checkNames(files, catalog, { secret, public: kept });

  const asked = new Map(files.map(({ paths }) => [usualLaneId(paths[0]), paths[0]]));
  const earlier = servedLanes(catalog).flatMap((lane) => {
    // A lane with the file's usual name is about to stand for it.
    const file = lane.dotenv ?? asked.get(lane.id);
    return file ? { lane, file, held: namesOf(lane), stays: lane.stays ?? [] } : [];
  });
  const loading = { foldersInNextOrder: request.foldersInNextOrder.map(relative) };
  const splits = splitFiles(files, { secret, public: kept, earlier }).map((each) => {
    const lanes = earlier
      .filter(({ file, lane }) => file === each.file.paths[0] && isExportable(lane))
      .map(({ lane }) => lane);
    const held = lanes.flatMap(({ env = {} }) => Object.keys(env));
    return { ...each, held, putBack: planPutBack(each.file, lanes, kept) };
  });
  return { splits, loading, catalog };
}

function checkNames(
  files: readonly DotenvFile[],
  catalog: Catalog,
  lists: Record<"secret" | "public", string[]>,
): void {
  const known = new Set([
    ...files.flatMap(({ statements }) => statements.map(({ name }) => name)),
    ...servedLanes(catalog).flatMap((lane) => [
      ...Object.keys(lane.env ?? {}),
      ...(lane.stays ?? []),
    ]),
  ]);
  const shown = (name: string): string => (/^[A-Z_]+\d?$/.test(name) ? name : "a variable");
  for (const [option, names] of Object.entries(lists)) {
    const stray = names.find((name) => !known.has(name));
    if (stray !== undefined)
      throw usageError(
        `--${option} names ${shown(stray)} that no file sets`,
        "give names as the files spell them, after the files",
      );
  }
  const both = lists.secret.find((name) => lists.public.includes(name));
  if (both !== undefined)
    throw usageError(`${both} is in both --secret and --public`, "choose one");
}
