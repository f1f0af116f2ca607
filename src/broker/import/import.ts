import { basename } from "node:path";
import { dotenvTooLarge } from "../../catalog/dotenv/file.js";
import { type LineSpan, readDotenv, type SkippedLine, type Variable } from "../../catalog/dotenv/parse.js";
import { type Placement, planLanes } from "../../catalog/dotenv/plan.js";
import { holdsCredential } from "../../mask/forms.js";
import { isNamedLikeSecret } from "../../mask/names.js";
import type { Caller } from "../../model/caller.js";
import { type Catalog, isServed } from "../../model/catalog.js";
import { decodeText } from "../../model/decode.js";
import { usageError } from "../../model/errors.js";
import { locate } from "../../model/store.js";
import { shellWord } from "../../model/text.js";
import { withLock } from "../../os/lock.js";
import { defaultOwner, mayWiden, objectUnlessPerson } from "../../rules/caller.js";
import type { Call } from "../call.js";
import { boundaryNote, execCommand } from "../lanes/usage.js";
import { type StoredLane, storeLanes } from "./store-lanes.js";

const MAX_LINES_SET = 5000;

export interface ImportRequest extends Placement {
  /** The file as the user named it, in its real folder, and with a link to it resolved too. None is opened here. */
  paths: { typed: string; inRealFolder: string; real: string };
  content: Buffer;
  public?: string[];
}

export interface Imported {
  id: string;
  lanes: (Pick<StoredLane, "added" | "proposal" | "waits"> & {
    id: string;
    path: string;
    variables: string[];
    public: string[];
  })[];
  /** The lines whose values are now stored. */
  lines: LineSpan[];
  skipped: Omit<SkippedLine, "holdsValue">[];
  /** What to know about some variables, and their names. */
  remarks: [remark: string, names: string[]][];
  boundaryNote?: string;
  command: string;
}

/** A file that has been imported, and that the hook must guard while it holds a secret. */
class OpenImport {
  constructor(readonly guardFile: (call: Call, linesRemoved: boolean) => void) {}
}

export async function importDotenv(call: Call, request: ImportRequest): Promise<Imported> {
  const { typed, inRealFolder: file } = request.paths;
  const [catalog, { caller }] = [await call.catalog(), call];
  const { variables, skipped } = readDotenv(decodeText(request.content, file, "usage"));
  if (variables.length + skipped.length > MAX_LINES_SET)
    throw dotenvTooLarge(file, `${MAX_LINES_SET} variables`);
  const again = `warden import ${shellWord(typed)} --public NAME`;
  if (request.public)
    call.enforce(objectUnlessPerson(caller, "make a field public", again), { mode: "import" });
  const isPublic = publicTest(file, [...variables, ...skipped], request.public ?? [], catalog);
  const placement = { ...request, owner: request.owner ?? defaultOwner(caller) };
  const plans = planLanes(catalog, file, variables, mayWiden(caller) ? isPublic : () => false, placement);

  const open = new OpenImport(() => undefined);
  const store = (): Promise<StoredLane[]> => storeLanes(call, plans, `imported from ${basename(file)}`);
  // Imports take turns, so that two of one file both succeed.
  const stored = await withLock(`${catalog.file}.import`, store).catch((error: unknown) => {
    open.guardFile(call, false);
    throw error;
  });

  const lanes = stored.map(({ plan: { lane, values }, ...outcome }) => {
    const names = [...values.values()].map(({ name }) => name);
    return { id: lane.id, path: locate(lane), variables: names, public: lane.public ?? [], ...outcome };
  });
  return {
    id: call.leaveOpen(open),
    lanes,
    lines: variables.map(({ line, from, to }) => ({ line, from, to })),
    skipped: skipped.map(({ line, name, reason }) => ({ line, name, reason })),
    remarks: remarksOn(caller, variables, lanes),
    boundaryNote: plans.some(({ entry }) => entry) ? boundaryNote(catalog, "what was imported") : undefined,
    command: execCommand(plans.map(({ lane }) => lane)),
  };
}

export function endImport(call: Call, { id, linesRemoved }: { id: string; linesRemoved: boolean }): void {
  call.close(id, OpenImport).guardFile(call, linesRemoved);
}

function remarksOn(caller: Caller, variables: Variable[], lanes: Imported["lanes"]): Imported["remarks"] {
  const publicFields = lanes.flatMap((lane) => lane.public);
  const namesOf = (list: readonly Variable[]): string[] => list.map(({ name }) => name);
  const masked = variables.filter(({ name }) => !publicFields.includes(name));
  return [
    ["public, so not masked", publicFields],
    mayWiden(caller)
      ? [
          "masked like the secrets, as they are not known to be harmless; if one is no secret, add it to the lane's `public` and run `warden policy apply`",
          namesOf(masked.filter(({ name, value }) => !isNamedLikeSecret(name) && !holdsCredential(value))),
        ]
      : [
          "masked like secrets until a person imports the file",
          namesOf(masked.filter(({ isPlain }) => isPlain)),
        ],
    [
      "stored as written, with no $ reference expanded",
      namesOf(variables.filter(({ hasReference }) => hasReference)),
    ],
  ];
}

function publicTest(
  file: string,
  lines: readonly { name?: string }[],
  names: readonly string[],
  { lanes }: Catalog,
): (variable: Variable) => boolean {
  const present = new Set(lines.map(({ name }) => name));
  // So that an import with --remove can be run twice.
  const isPublicAlready = (name: string): boolean =>
    lanes.filter(isServed).some((lane) => lane.public?.includes(lane.env?.[name] ?? ""));
  const stray = names.find((name) => !present.has(name) && !isPublicAlready(name));
  if (stray !== undefined) {
    const which = /^[A-Z_]+\d?$/.test(stray) ? stray : "a variable";
    throw usageError(
      `--public names ${which} that ${file} does not set`,
      "give names as the file spells them; for one that is imported already, add it to the lane's `public` and run `warden policy apply`",
    );
  }
  return ({ name, isPlain }) => isPlain || names.includes(name);
}
