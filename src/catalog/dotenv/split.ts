// Decides which lines move to the store. A variable that is secret in one layer moves in all of them,
// except that a committed file keeps its stand-ins: a checkout without warden needs them.
import { layerOf } from "../../model/catalog/layers.js";
import type { Statement, ValueLine } from "./parse.js";

export interface DotenvFile {
  /** Relative to the catalog. Any after the first are links to the same file. */
  paths: [string, ...string[]];
  statements: Statement[];
  isCommitted?: boolean;
}

export interface Choices {
  secret: readonly string[];
  public: readonly string[];
  /** What earlier imports chose, by the file that each lane stands for. */
  earlier: readonly { file: string; held: readonly string[]; stays: readonly string[] }[];
}

export interface LeftLine {
  line: number;
  name?: string;
  reason: string;
}

export interface Split {
  file: DotenvFile;
  moves: ValueLine[];
  /** Settings, empty values, and lines that only refer to other variables. */
  stays: string[];
  skipped: LeftLine[];
}

/** The variables of all the dotenv files in one folder. */
interface FolderNames {
  secret: ReadonlySet<string>;
  /** A person said that these are no secrets, which outweighs `secret`. */
  kept: ReadonlySet<string>;
  known: ReadonlySet<string | undefined>;
}

export function splitFiles(files: readonly DotenvFile[], choices: Choices): Split[] {
  // A link may join two folders, so with any link all the files are decided together.
  const hasLinks = files.some(({ paths }) => paths.length > 1);
  const keyOf = (path: string): string => (hasLinks ? "" : (layerOf(path)?.folder ?? path));
  const byFolder = new Map<string, FolderNames>();
  return files.map((file) => {
    const key = keyOf(file.paths[0]);
    const names =
      byFolder.get(key) ??
      namesOfFolder(
        files.filter(({ paths }) => keyOf(paths[0]) === key),
        { ...choices, earlier: choices.earlier.filter((each) => keyOf(each.file) === key) },
      );
    byFolder.set(key, names);
    // What a person said of this very file holds, even if another layer keeps the variable in warden.
    const own = choices.earlier.filter((each) => each.file === file.paths[0]);
    const moved = new Set([...choices.secret, ...own.flatMap(({ held }) => held)]);
    const standIns = standInsOf(file)
      .map(({ name }) => name)
      .filter((name) => !moved.has(name));
    const kept = new Set([...names.kept, ...keptIn(own, choices), ...standIns]);
    return splitFile(file, { ...names, kept });
  });
}

function standInsOf(file: DotenvFile): ValueLine[] {
  return file.isCommitted
    ? valuesIn(file).filter(({ isPlain, mayBeMadeUp }) => isPlain || mayBeMadeUp)
    : [];
}

function keptIn(lanes: Choices["earlier"], { secret }: Choices): string[] {
  const moved = new Set([...secret, ...lanes.flatMap(({ held }) => held)]);
  return lanes.flatMap(({ stays }) => stays).filter((name) => !moved.has(name));
}

/** The last line that sets a name wins, as it does for every reader. */
const winnersIn = ({ statements }: DotenvFile): Map<string | undefined, Statement> =>
  new Map(statements.map((each) => [each.name, each]));

const valuesIn = (file: DotenvFile): ValueLine[] =>
  [...winnersIn(file).values()].filter((each) => each.kind === "value");

function namesOfFolder(files: readonly DotenvFile[], choices: Choices): FolderNames {
  const values = files.flatMap(valuesIn);
  const held = choices.earlier.flatMap((each) => each.held);
  const kept = new Set([...choices.public, ...keptIn(choices.earlier, choices)]);
  const secret = new Set([
    ...choices.secret,
    ...held,
    ...values.filter(({ isPlain }) => !isPlain).map(({ name }) => name),
  ]);

  const known = new Set([
    ...held,
    ...files.flatMap(({ statements }) => statements.map(({ name }) => name)),
  ]);
  return { secret, kept, known };
}

function splitFile(file: DotenvFile, names: FolderNames): Split {
  const split: Split = { file, moves: [], stays: [], skipped: [] };
  const winners = winnersIn(file);
  for (const statement of file.statements) {
    const { kind, line, name } = statement;
    const isMoving = names.secret.has(name ?? "") && !names.kept.has(name ?? "");
    if (kind === "moved") continue;
    const reason = reasonToLeave(statement, winners.get(name) ?? statement, names);
    if (reason) split.skipped.push({ line, name, reason });
    else if (statement.kind === "value" && isMoving && statement.value.byteLength > 0)
      split.moves.push(statement);
    else if (name) split.stays.push(name);
  }
  return split;
}

function reasonToLeave(
  statement: Statement,
  winner: Statement,
  { secret, kept, known }: FolderNames,
): string | undefined {
  if (statement.kind === "doubt") return statement.reason;
  if (statement.kind === "reference" && !statement.bareReferences.every((name) => known.has(name)))
    return "tools read its $ differently; write a reference as ${NAME}, or store the real value with `warden set`";
  if (statement.kind !== "value") return undefined;
  const { name, value, isPlain } = statement;
  if (kept.has(name) || (isPlain && !secret.has(name))) return undefined;
  if (winner.kind === "moved")
    return `line ${winner.line} says that warden has it; delete this one, or store it with \`warden set\``;
  return winner.kind === "value" && winner.value.equals(value)
    ? undefined
    : `line ${winner.line} sets it again; delete this one`;
}
