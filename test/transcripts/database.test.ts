// On a Node with no SQLite of its own, these go through the sqlite3 program.
import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { execa, execaSync } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { findOrInstall } from "../support/tools.js";
import { createHome, MARKER, read } from "./support.js";

const sqlite3 = findOrInstall(["sqlite3"], "sqlite");
const hasOwnSqlite = isBuiltin("node:sqlite");

const SCHEMA = `PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF;
  CREATE TABLE session (id TEXT PRIMARY KEY, title TEXT);
  CREATE TABLE part (id TEXT, session_id TEXT, data TEXT);
  CREATE TABLE session_share (session_id TEXT, secret TEXT);
  CREATE VIRTUAL TABLE search USING fts5(content, session_id UNINDEXED);`;

function opencode() {
  const home = createHome("opencode", "ses_own");
  home.sandbox.install("sqlite3", sqlite3);
  const file = home.write(".local/share/opencode/opencode.db", "");
  const sql = (input: string) => execaSync(sqlite3, ["-bail", file], { input }).stdout;
  const addPart = (session: string, data: object) =>
    sql(`INSERT INTO part VALUES ('prt', '${session}', '${JSON.stringify(data)}');`);
  const bytes = () =>
    readdirSync(dirname(file), { withFileTypes: true })
      .map((entry) =>
        entry.isFile() ? readFileSync(join(dirname(file), entry.name), "latin1") : "",
      )
      .join();
  sql(SCHEMA);
  return { ...home, file, sql, addPart, bytes };
}

describe.runIf(sqlite3 || process.env.CI)("a database", () => {
  test("loses a value from its cells, its index, its free pages and its log", async () => {
    const { learn, file, sql, bytes, clean } = opencode();
    const value = "q7zk2mx9vb4tr6wh3sd8pn5c";
    learn("API_KEY", value);
    sql(`.dbconfig no_ckpt_on_close on
      PRAGMA secure_delete = OFF;
      INSERT INTO session VALUES ('ses_own', 'it''s ${value}');
      INSERT INTO search VALUES ('find ${value}', 'ses_own');
      WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 900)
        INSERT INTO part SELECT i, 'ses_own', json_object('text', 'é' || char(10) || '${value}') FROM n;
      DELETE FROM part WHERE rowid > 600;`);
    expect(read(`${file}-wal`)).toContain(value);
    const emitWarning = vi.spyOn(process, "emitWarning");
    expect(await clean()).toEqual({ cleaned: [file], kept: [], left: [] });
    expect(emitWarning).not.toHaveBeenCalled();
    expect(bytes().includes(value.slice(2))).toBe(false);
    expect(sql("SELECT title FROM session; SELECT count(*), data FROM part GROUP BY data;")).toBe(
      `it's ${MARKER}\n600|{"text":"é\\n${MARKER}"}`,
    );
    expect(sql("SELECT content FROM search('find'); PRAGMA integrity_check;")).toBe(
      `find ${MARKER}\nok`,
    );
  });

  test("keeps another conversation's rows, and is not written if nothing changes", async () => {
    const { value, file, sql, addPart, clean } = opencode();
    addPart("ses_other", { text: value });
    sql(`INSERT INTO session_share VALUES ('ses_own', '${value}');`);
    const before = statSync(file).mtimeMs;
    expect(await clean()).toEqual({ cleaned: [], kept: [], left: [] });
    expect(statSync(file).mtimeMs).toBe(before);
  });

  test("leads to a subagent's rows and to saved outputs", async () => {
    const { value, file, write, addPart, clean } = opencode();
    const outputPath = write(".local/share/opencode/tool-output/tool_own", value);
    const unnamed = write(".local/share/opencode/tool-output/tool_unnamed", value);
    const earlier = write(".local/share/opencode/tool-output/tool_earlier", value);
    for (const each of [outputPath, earlier]) utimesSync(each, 1, 1);
    addPart("ses_own", { metadata: { sessionId: "ses_child" } });
    addPart("ses_child", { text: value, metadata: { outputPath } });
    const { cleaned } = await clean({ since: Date.now() - 60_000 });
    expect(cleaned.sort()).toEqual([file, outputPath, unnamed]);
  });

  test("is left while a reader holds its old pages, and finished by the next run", async () => {
    const { value, file, addPart, bytes, clean } = opencode();
    addPart("ses_own", { text: value });
    const reader = execa(sqlite3, [file], { reject: false });
    onTestFinished(() => void reader.kill());
    reader.stdin.write("BEGIN; SELECT count(*) FROM part;\n");
    await new Promise((resolve) => reader.stdout.once("data", resolve));
    expect((await clean()).left).toEqual([[file, "another process still has it open"]]);
    reader.stdin.end();
    await reader;
    expect(await clean()).toEqual({ cleaned: [file], kept: [], left: [] });
    expect(bytes().includes(value)).toBe(false);
    expect(existsSync(`${file}.warden-unfinished`)).toBe(false);
  });

  test("is named if it is damaged, in words that quote none of it", async () => {
    const { value, file, write, clean } = opencode();
    write(".local/share/opencode/opencode.db", value.repeat(100));
    expect((await clean()).left).toEqual([
      [file, "SQLite could not finish: the database is busy, damaged or read-only"],
    ]);
  });

  test.skipIf(hasOwnSqlite)(
    "is named if nothing can open it, unless its bytes show no value",
    async () => {
      const { sandbox, value, file, addPart, clean } = opencode();
      const env = { ...sandbox.env, PATH: sandbox.temp };
      expect((await clean({ env })).left).toEqual([]);
      addPart("ses_own", { text: value });
      expect((await clean({ env })).left).toEqual([[file, expect.stringContaining("Node 22.13")]]);
    },
  );
});
