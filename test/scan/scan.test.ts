import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import pty from "@lydell/node-pty";
import { expect, test } from "vitest";
import { boundedSandbox } from "../support/bounded.js";
import { createSandbox, madeUp, WARDEN } from "../support/sandbox.js";
import { describeWithServer } from "../support/server.js";

async function withLanes(values: Record<string, string>, more: object[] = []) {
  const lanes = Object.keys(values).map((id) => ({ id, path: id, env: { VALUE: "value" } }));
  const sandbox = createSandbox({ lanes: [...lanes, ...more] });
  for (const [id, value] of Object.entries(values)) await sandbox.put(id, value);
  const states = async () =>
    JSON.parse((await sandbox.agent(["taint", "--json"])).stdout).map(({ state }) => state);
  return { ...sandbox, states };
}

test("names lane, file and line, shows nothing of the text, and marks only when told", async () => {
  const leaked = madeUp();
  const safe = madeUp();
  const { agent, write, path, states } = await withLanes({ leaked, safe });
  write("logs/.hidden/a.log", `one\nneighbour ${leaked} ${leaked}\n`);
  write(`logs/${leaked}.jsonl`, `\n\n${JSON.stringify({ out: btoa(`u:${leaked}`) })}`);
  symlinkSync(path("logs"), path("logs/loop"));

  const first = { field: "value", version: 1, versions: [1] };
  const found = await agent(["scan", "logs", "--json"]);
  expect(found.exitCode).toBe(9);
  expect(JSON.parse(found.stdout)).toEqual([
    { lane: "leaked", file: "logs/.hidden/a.log", line: 2, ...first },
    { lane: "leaked", file: "logs/[warden:masked].jsonl", line: 3, ...first },
  ]);
  expect(await states()).toEqual(["clean", "clean"]);

  const marked = await agent(["scan", "logs", "--mark"]);
  expect(marked.stdout).toMatch(/leaked +logs\/.hidden\/a.log +2/);
  expect(marked.stdout + marked.stderr).not.toMatch(new RegExp(`${leaked.slice(5, 13)}|neighbour`));
  expect(await states()).toEqual(["tainted", "clean"]);
});

test("counts lines across the blocks of a large file or stream, with one hit for each occurrence", async () => {
  const value = `${madeUp()}\n${madeUp()}`;
  const { agent, write } = await withLanes({ value });
  let text = "";
  const lines = [256, 514, 772, 2000].map((kilobytes) => {
    text += "a line of log\n".repeat((kilobytes * 1024 - 10 - text.length) / 14);
    const line = text.split("\n").length;
    text += `${value}\n`;
    return line;
  });
  write("big.log", text);
  for (const [path, input] of [
    ["big.log", ""],
    ["-", text],
  ])
    expect(
      JSON.parse((await agent(["scan", path, "--json"], { input })).stdout).map(({ line }) => line),
    ).toEqual(lines);
});

test("with no path it searches each harness's whole folder, in the home and the project", async () => {
  const value = madeUp();
  const { agent, write, home, path } = await withLanes({ value });
  expect(await agent(["scan"])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("no transcripts"),
  });
  const files = [
    ".claude/projects/p/s/subagents/a.jsonl",
    ".claude/history.jsonl",
    "elsewhere/shell_snapshots/a.sh",
    ".gemini/tmp/p/chats/a.json",
    ".cursor/projects/p/agent-transcripts/a.txt",
    ".config/Cursor/User/globalStorage/state.vscdb",
    ".copilot/session-state/s/events.jsonl",
    ".local/share/opencode/opencode.db-wal",
    ".claude/settings.json",
    ".claude/session-env/s/hook.sh",
    ".claude.json",
    ".claude.json.backup",
    ".codex/thread_history_1.sqlite",
    ".config/opencode/opencode.json",
    ...[".claude/settings.local.json", ".mcp.json", "apps/.gemini/settings.json"].map(path),
  ].map((file) => resolve(home, file));
  for (const file of [...files, "apps/api/.env"]) write(file, `\0${value}`);
  const env = { CODEX_HOME: join(home, "elsewhere") };
  const { stdout } = await agent(["scan", "--json"], { env, cwd: path("apps/api") });
  expect(
    JSON.parse(stdout)
      .map(({ file }) => file)
      .sort(),
  ).toEqual(files.sort());
});

test("passes over what lies in a harness's folder and is no record of an agent's work", async () => {
  const value = madeUp();
  const { agent, write, home, root, project } = await withLanes({ value });
  const claude = join(home, ".claude");
  for (const file of [
    ".env",
    ".claude/worktrees/w/.env",
    ".opencode/node_modules/a/b.js",
    `${home}/notes`,
  ])
    write(file, value);
  write(`${claude}/skills/cloned/.git`, "gitdir: elsewhere");
  write(`${claude}/skills/cloned/.env`, value);
  write(`${claude}/skills/slides/template.pptx`, "PK\x03\x04");
  write(`${root}/disk/p/a.jsonl`, "{}");
  symlinkSync(join(root, "disk"), join(claude, "projects"));
  symlinkSync(project, join(claude, "project"));
  symlinkSync(home, join(root, "disk/p/home"));
  const clean = await agent(["scan"]);
  expect(clean.stderr).toMatch(/passed over .* and 1 more\n.*nothing found/);
  expect(clean.exitCode).toBe(0);

  write(`${root}/disk/p/a.jsonl`, value);
  write(`${root}/disk/p/b.jsonl.zip`, "PK\x03\x04");
  const { stdout, stderr } = await agent(["scan", "--json"]);
  expect(JSON.parse(stdout).map(({ file }) => file)).toEqual([`${claude}/projects/p/a.jsonl`]);
  expect(stderr).toContain(`could not read ${claude}/projects/p/b.jsonl.zip`);
});

test("many lanes or files with one cause are counted, not listed", async () => {
  const many = (kind: string, more = {}) =>
    Array.from({ length: 40 }, (_, at) => lane(`${kind}-${at}`, more));
  const closed = many("closed", { agents: [], path: "value", env: { OTHER: "other" } });
  const { agent, write } = await withLanes({ value: madeUp() }, [...closed, ...many("empty")]);
  for (let at = 0; at < 30; at++) write(`logs/${at}.zip`, "PK\x03\x04");
  const { stderr, exitCode } = await agent(["scan", "logs"]);
  expect(stderr).toMatch(
    /could not read 40 lanes: .*granted to no agent.*\n.*closed-4 and 35 more/,
  );
  expect(stderr).toContain("could not read 30 files: compressed");
  expect(stderr).toContain("empty-4 and 35 more");
  expect(stderr.trimEnd().split("\n")).toHaveLength(6);
  expect(exitCode).toBe(9);
});

test("what it could not read is reported, and is never clean", async () => {
  const whole = await withLanes({ value: madeUp() });
  const partial = await withLanes({ value: madeUp() });
  partial.setCatalog({
    lanes: [{ id: "value", path: "value", env: { VALUE: "value" }, status: "draft" }],
  });
  for (const { write } of [whole, partial]) write("plain.log", "nothing here");
  whole.write("old.log", Buffer.from("fd377a585a000004", "hex"));
  expect(await whole.agent(["scan", "plain.log"])).toMatchObject({ exitCode: 0, stdout: "" });
  for (const [{ agent }, path, cause] of [
    [whole, "old.log", "old.log: compressed"],
    [whole, "absent.log", "absent.log: no such file"],
    [partial, "plain.log", "lane value: value is a draft"],
  ]) {
    const { exitCode, stderr } = await agent(["scan", path]);
    expect(exitCode).toBe(9);
    expect(stderr).toContain(`could not read ${cause}`);
    expect(stderr).not.toContain("nothing found");
  }
});

test("a value that any text may hold is reported as a doubt, and not marked", async () => {
  const { agent, write, states } = await withLanes({ pin: "482193" });
  write("a.log", "took 482193 ms");
  const { stdout, stderr, exitCode } = await agent(["scan", "a.log", "--mark", "--json"]);
  expect([JSON.parse(stdout), exitCode]).toEqual([[], 9]);
  expect(stderr).toContain("a.log:1");
  expect(await states()).toEqual(["clean"]);
});

test("shows progress on a terminal only", async () => {
  const { agent, write, project, env } = await withLanes({ value: madeUp() });
  write("a.log", "nothing here");
  expect((await agent(["scan", "a.log"])).stderr).not.toContain("scanning");
  const terminal = pty.spawn(process.execPath, [WARDEN, "scan", "a.log"], { cwd: project, env });
  let screen = "";
  terminal.onData((text) => (screen += text));
  await new Promise((resolve) => terminal.onExit(resolve));
  expect(screen).toMatch(/scanning: .*nothing found/s);
});

const lane = (id: string, more = {}) => ({ id, path: id, env: { VALUE: "value" }, ...more });
const WITHOUT_VALUES = [
  lane("empty"),
  lane("empty-draft", { status: "draft" }),
  lane("leased", { engine: "dynamic", mount: "database", path: "creds/ro" }),
];

test("a lane with no value left to search for does not fail a scan", async () => {
  const alias = lane("alias", { path: "value", status: "draft" });
  const { agent, write } = await withLanes({ value: madeUp() }, [
    ...WITHOUT_VALUES.slice(0, 2),
    alias,
  ]);
  write("a.log", "nothing here");
  const { exitCode, stderr } = await agent(["scan", "a.log"]);
  expect(stderr).toContain("nothing is stored: empty, empty-draft");
  expect(exitCode).toBe(0);
});

describeWithServer("with a bounded token", (server) => {
  test("finds and marks a high lane, even one that lacks a field, beside lanes with no value", async () => {
    const high = madeUp();
    const half = madeUp();
    const lanes = [
      lane("high"),
      lane("half", { env: { A: "value", B: "absent" } }),
      ...WITHOUT_VALUES,
    ];
    const values = { high: { value: high }, half: { value: half } };
    const { bounded, write } = await boundedSandbox(server, { lanes }, values);
    write("plain.log", "nothing here");
    write("a.log", `${high}\n${half}\n`);

    const clean = await bounded(["scan", "plain.log"]);
    expect(clean.stderr).toContain("new credential: leased");
    expect(clean.exitCode, clean.stderr).toBe(0);
    const found = await bounded(["scan", "a.log", "--mark", "--json"]);
    expect(JSON.parse(found.stdout).map((hit) => hit.lane)).toEqual(["high", "half"]);
    const taint = await bounded(["taint", "high", "half", "--json"]);
    expect(JSON.parse(taint.stdout).map(({ state }) => state)).toEqual(["tainted", "tainted"]);
  });

  test("a stored value that the caller may not read leaves the scan incomplete", async () => {
    const lanes = [lane("open"), lane("closed", { agents: [] })];
    const values = { open: { value: madeUp() }, closed: { value: madeUp() } };
    const { bounded, write } = await boundedSandbox(server, { lanes }, values);
    write("a.log", "nothing here");
    const { exitCode, stderr } = await bounded(["scan", "a.log"]);
    expect(stderr).toContain("could not read lane closed");
    expect(exitCode).toBe(9);
  });
});
