// Runs SQL with what this machine has: Node's own SQLite, the sqlite3 program, or Bun's.
import { spawnSync } from "node:child_process";
import type { Env } from "../os/folders.js";
import { which } from "../os/which.js";
import { Obstacle } from "./obstacle.js";

/** Runs statements on a new connection, and returns the first column of all their rows. */
export type Sql = (file: string, statements: readonly string[]) => string[];

interface NodeSqlite {
  DatabaseSync: new (file: string) => { prepare(sql: string): { all(): object[] }; close(): void };
}

export const NO_SQLITE = "cleaning a database takes Node 22.13, or sqlite3 on the PATH";

const TIMEOUT_MS = 120_000;
const REFUSED = "SQLite could not finish: the database is busy, damaged or read-only";
const SQLITE3_FLAGS = ["-batch", "-bail", "-init", "/dev/null"];
const IN_BUN = `const database = new (require("bun:sqlite").Database)(process.env.DATABASE);
const statements = (await Bun.stdin.text()).split(";\\n").slice(0, -1);
const rows = statements.flatMap((sql) => database.prepare(sql).values() ?? []);
database.close();
await Bun.write(Bun.stdout, rows.map((row) => row[0] + "\\n").join(""));`;

export function findSql(env: Env, cwd: string, bunProgram: string | undefined): Sql | undefined {
  const builtIn = loadQuietly();
  if (builtIn) return (file, statements) => inProcess(builtIn, file, statements);
  const sqlite3 = which("sqlite3", env, cwd);
  const bun = bunProgram && which(bunProgram, env, cwd);
  const programs: Sql[] = [];
  if (sqlite3) programs.push((file, sql) => inProgram(sqlite3, [...SQLITE3_FLAGS, file], {}, sql));
  if (bun) {
    const variables = { PATH: env.PATH, HOME: env.HOME, BUN_BE_BUN: "1" };
    programs.push((file, sql) =>
      inProgram(bun, ["-e", IN_BUN], { ...variables, DATABASE: file }, sql),
    );
  }
  const [first, second] = programs;
  if (!first || !second) return first;
  return (file, statements) => {
    try {
      return first(file, statements);
    } catch {
      // An old sqlite3 cannot read a newer schema.
      return second(file, statements);
    }
  };
}

/** Node warns that the module is experimental. */
function loadQuietly(): NodeSqlite | undefined {
  const emitWarning = process.emitWarning.bind(process);
  process.emitWarning = () => undefined;
  try {
    return process.getBuiltinModule("node:sqlite") as NodeSqlite | undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}

function inProcess(
  { DatabaseSync }: NodeSqlite,
  file: string,
  statements: readonly string[],
): string[] {
  let database: InstanceType<typeof DatabaseSync> | undefined;
  try {
    database = new DatabaseSync(file);
    const rows = statements.flatMap((sql) => database?.prepare(sql).all() ?? []);
    return rows.map((row) => String(Object.values(row)[0]));
  } catch {
    throw new Obstacle(REFUSED);
  } finally {
    database?.close();
  }
}

/** Cells pass only through pipes. The program starts outside the project, whose files could configure it. */
function inProgram(
  program: string,
  args: string[],
  env: Env,
  statements: readonly string[],
): string[] {
  const { status, stdout } = spawnSync(program, args, {
    cwd: "/",
    env,
    input: statements.map((sql) => `${sql};\n`).join(""),
    stdio: ["pipe", "pipe", "ignore"],
    encoding: "utf8",
    timeout: TIMEOUT_MS,
    maxBuffer: Infinity,
  });
  if (status !== 0) throw new Obstacle(REFUSED);
  return stdout.split("\n").slice(0, -1);
}
