// Decides which lines move to the store. What warden delivers wins over every file, so a variable has to move
// in all of its layers or the wrong one would win.
import { layerOf } from "../../model/layers.js";
import { type Loading, overrides } from "./order.js";
import type { Statement, ValueLine } from "./parse.js";

export interface DotenvFile {
  /** Relative to the catalog. Any after the first are links to the same file. */
  paths: [string, ...string[]];
  statements: Statement[];
  /** False for a layer beside the files that were asked for. Only their variables move in it. */
  isAskedFor: boolean;
}

export interface Choices extends Loading {
  secret: readonly string[];
  public: readonly string[];
  /** The variables that lanes hold already, by the file that they stand for. */
  held: ReadonlyMap<string, readonly string[]>;
}

export interface LeftLine {
  line: number;
  name?: string;
  reason: string;
}

export interface Split {
  file: DotenvFile;
  moves: ValueLine[];
  /** Settings, and lines that only refer to other variables. */
  stays: string[];
  skipped: LeftLine[];
}

export function splitFiles(files: readonly DotenvFile[], choices: Choices): Split[] {
  const hasLinks = files.some(({ paths }) => paths.length > 1);
  const familyOf = (path: string): string => (hasLinks ? "" : (layerOf(path)?.folder ?? path));
  const splits = new Map<DotenvFile, Split>();
  for (const key of new Set(files.map(({ paths }) => familyOf(paths[0])))) {
    const held = new Map([...choices.held].filter(([path]) => familyOf(path) === key));
    const family = new Family(
      files.filter(({ paths }) => familyOf(paths[0]) === key),
      { ...choices, held },
    );
    for (const file of family.files) splits.set(file, family.split(file));
  }
  return files.flatMap((file) => splits.get(file) ?? []);
}

const isEmpty = ({ value }: ValueLine): boolean => value.byteLength === 0;

/** The layers of one folder. */
class Family {
  /** The last line that sets a name wins, as it does for every reader. */
  readonly #winners: Map<DotenvFile, Map<string | undefined, Statement>>;
  readonly #known: Set<string | undefined>;
  readonly #moving: Set<string>;

  constructor(
    readonly files: readonly DotenvFile[],
    private readonly choices: Choices,
  ) {
    this.#winners = new Map(
      files.map((file) => [file, new Map(file.statements.map((each) => [each.name, each]))]),
    );
    const held = [...choices.held.values()].flat();
    const values = (from: readonly DotenvFile[]): ValueLine[] =>
      from
        .flatMap((file) => [...(this.#winners.get(file)?.values() ?? [])])
        .filter((each) => each.kind === "value");
    const secret = new Set([
      ...choices.secret,
      ...held,
      ...values(files).flatMap(({ name, isPlain }) => (isPlain ? [] : name)),
    ]);
    const offered = values(files.filter(({ isAskedFor }) => isAskedFor)).map(({ name }) => name);
    this.#moving = new Set(offered.filter((name) => secret.has(name) && !choices.public.includes(name)));
    this.#known = new Set([
      ...held,
      ...files.flatMap(({ statements }) => statements.map(({ name }) => name)),
    ]);
  }

  split(file: DotenvFile): Split {
    const split: Split = { file, moves: [], stays: [], skipped: [] };
    for (const statement of file.statements) {
      const { kind, line, name } = statement;
      if (kind === "moved" || (!file.isAskedFor && !this.#moving.has(name ?? ""))) continue;
      const reason = this.#reasonToLeave(file, statement);
      if (reason) split.skipped.push({ line, name, reason });
      else if (statement.kind === "value" && this.#moves(file, statement)) split.moves.push(statement);
      else if (name) split.stays.push(name);
    }
    return split;
  }

  /** An empty line has to move only where it blanks a value below it. */
  #moves(file: DotenvFile, statement: ValueLine): boolean {
    const { name } = statement;
    if (!this.#moving.has(name)) return false;
    if (!isEmpty(statement)) return true;
    const moving = this.files.filter((other) => {
      const lower = this.#winners.get(other)?.get(name);
      return lower?.kind === "value" && !isEmpty(lower);
    });
    const held = [...this.choices.held].flatMap(([path, names]) => (names.includes(name) ? path : []));
    return this.#overrides(file.paths, [...held, ...moving.flatMap(({ paths }) => paths)]);
  }

  #overrides(upper: readonly string[], lower: readonly string[]): boolean {
    return upper.some((path) => lower.some((other) => overrides(path, other, this.choices)));
  }

  #reasonToLeave(
    file: DotenvFile,
    statement: Exclude<Statement, { kind: "moved" }> | Statement,
  ): string | undefined {
    if (statement.kind === "doubt") return statement.reason;
    if (statement.kind === "reference")
      return statement.bareReferences.every((name) => this.#known.has(name))
        ? undefined
        : "tools read its $ differently; write a reference as ${NAME}, or store the real value with `warden set`";
    if (statement.kind !== "value") return undefined;
    const { name, value, isPlain } = statement;
    const winner = this.#winners.get(file)?.get(name) ?? statement;
    const matters = this.#moving.has(name) || (!isPlain && !this.choices.public.includes(name));
    if (!matters) return undefined;
    if (winner.kind === "moved")
      return `line ${winner.line} says that warden has it; delete this one, or store it with \`warden set\``;
    if (winner.kind !== "value" || !winner.value.equals(value))
      return `line ${winner.line} sets it again; delete this one`;
    for (const other of this.files) {
      const upper = this.#winners.get(other)?.get(name);
      if (
        (upper?.kind === "doubt" || upper?.kind === "reference") &&
        this.#overrides(other.paths, file.paths)
      )
        return `it would then win over ${other.paths[0]}:${upper.line}, which has to stay; write the two alike`;
    }
    return undefined;
  }
}
