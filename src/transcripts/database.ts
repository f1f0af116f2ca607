// Cleans the rows of some conversations in a SQLite database, whatever its tables are.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { isFixed, isLabel } from "./fields.js";
import { Obstacle, STILL_OPEN } from "./obstacle.js";
import type { RecordMasker } from "./record-masker.js";
import { mayHold, type FindHits } from "./screen.js";
import type { Sql } from "./sqlite.js";

interface SqlTable {
  name: string;
  /** The column that names a row's conversation. */
  owner: string;
  columns: string[];
}

interface Cell {
  table: string;
  column: string;
  row: string;
  bytes: Buffer;
}

const ROWS_AT_ONCE = 256;
const OWNER_COLUMNS = ["thread_id", "session_id", "aggregate_id"];
const CONVERSATION_TABLES = ["threads", "sessions", "session"];
const SCHEMA = `SELECT json_array(t.name, t.sql LIKE '%USING fts%', group_concat(c.name))
  FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name`;

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const literal = (bytes: Buffer): string => `CAST(x'${bytes.toString("hex")}' AS TEXT)`;
const keyOf = ({ table, column, row }: Cell): string => `${table} ${column} ${row}`;
const isJson = (bytes: Buffer): boolean => /^[[{]/.test(bytes.toString("latin1", 0, 1));

export class Database {
  readonly #ids = new Set<string>();
  readonly #suspects = new Set<string>();
  readonly #tables: SqlTable[] = [];
  readonly #indexes: string[] = [];
  /** This file exists from the first change until the old bytes are gone, so a later run can finish after a kill. */
  readonly #unfinished: string;

  constructor(
    readonly path: string,
    private readonly sql: Sql,
    keptTables: readonly string[],
  ) {
    this.#unfinished = `${path}.warden-unfinished`;
    for (const row of this.#run([SCHEMA])) {
      const [name, isIndex, listed] = JSON.parse(row) as [string, number, string];
      const columns = listed.split(",");
      const owner = CONVERSATION_TABLES.includes(name)
        ? "id"
        : OWNER_COLUMNS.find((each) => columns.includes(each));
      if (isIndex) this.#indexes.push(quoted(name));
      if (owner && !keptTables.includes(name))
        this.#tables.push({ name, owner, columns: columns.filter((column) => !isFixed(column)) });
    }
  }

  /** Shows `read` each cell. Returns whether one may hold a value. */
  survey(ids: readonly string[], search: FindHits, read: (bytes: Buffer) => void): boolean {
    for (const id of ids) this.#ids.add(id);
    for (const cells of this.#pages(ids))
      for (const cell of cells) {
        read(cell.bytes);
        if (mayHold(cell.bytes, isJson(cell.bytes), search)) this.#suspects.add(keyOf(cell));
      }
    return this.#suspects.size > 0 || existsSync(this.#unfinished);
  }

  /** Returns whether the database has changed. */
  clean(masker: RecordMasker, searchKnown: FindHits): boolean {
    let wasRaced = false;
    for (const cells of this.#pages([...this.#ids])) {
      const updates = cells
        .filter((cell) => this.#suspects.has(keyOf(cell)) || searchKnown(cell.bytes).length > 0)
        .flatMap((cell) => updateOf(cell, masker));
      if (updates.length === 0) continue;
      writeFileSync(this.#unfinished, "");
      const counted = updates.flatMap((update) => [update, "SELECT changes()"]);
      if (this.#run(["BEGIN IMMEDIATE", ...counted, "COMMIT"]).includes("0")) wasRaced = true;
    }
    if (!existsSync(this.#unfinished)) return false;
    const rebuilds = this.#indexes.map(
      (index) => `INSERT INTO ${index}(${index}) VALUES ('rebuild')`,
    );
    const [isBusy] = this.#run([...rebuilds, "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"]);
    if (wasRaced || !isBusy?.startsWith("0")) throw new Obstacle(STILL_OPEN);
    rmSync(this.#unfinished, { force: true });
    return true;
  }

  /** Each call may start a program, so it reads from every table that has rows left. */
  *#pages(ids: readonly string[]): Generator<Cell[]> {
    const owners = ids.map((id) => literal(Buffer.from(id))).join();
    let reading = this.#tables.map((table) => ({ ...table, after: "-1", rows: 0 }));
    while (reading.length > 0) {
      const queries = reading.map(({ name, owner, columns, after }, index) => {
        const texts = columns
          .map(quoted)
          .map((each) => `iif(typeof(${each}) = 'text', hex(${each}), '')`);
        const page = `SELECT rowid FROM ${quoted(name)} WHERE ${owner} IN (${owners})
          AND rowid > ${after} ORDER BY rowid LIMIT ${ROWS_AT_ONCE}`;
        const line = [index, "rowid", ...texts].join(" || ' ' || ");
        return `SELECT ${line} FROM ${quoted(name)} WHERE rowid IN (${page}) ORDER BY rowid`;
      });
      yield this.#run(queries).flatMap((line) => {
        const [index, row = "", ...texts] = line.split(" ");
        const table = reading[Number(index)] as (typeof reading)[number];
        table.after = row;
        table.rows++;
        return table.columns.flatMap((column, at) =>
          texts[at] ? { table: table.name, column, row, bytes: Buffer.from(texts[at], "hex") } : [],
        );
      });
      reading = reading
        .filter(({ rows }) => rows === ROWS_AT_ONCE)
        .map((table) => ({ ...table, rows: 0 }));
    }
  }

  #run(statements: readonly string[]): string[] {
    return this.sql(this.path, ["PRAGMA busy_timeout = 2000", ...statements]).slice(1);
  }
}

/** It changes nothing if the harness has written the cell meanwhile. */
function updateOf({ table, column, row, bytes }: Cell, masker: RecordMasker): string[] {
  if (isLabel(column, bytes.toString("latin1", 0, 64))) return [];
  const masked = (isJson(bytes) ? masker.json(bytes) : undefined) ?? masker.text(bytes);
  if (masked.equals(bytes)) return [];
  const unchanged = `rowid = ${row} AND ${quoted(column)} = ${literal(bytes)}`;
  return [`UPDATE ${quoted(table)} SET ${quoted(column)} = ${literal(masked)} WHERE ${unchanged}`];
}
