import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { spawn } from "@lydell/node-pty";
import { expect, test } from "vitest";
import { secretFiles } from "../../src/audit/secret-files.js";
import { EXIT } from "../../src/model/errors.js";
import { lanesIn } from "../catalog/support.js";
import { createSandbox, madeUp, WARDEN } from "../support/sandbox.js";
import { describeEachStore } from "../support/server.js";

const [KEY, PEM] = [madeUp(), `${madeUp()}\n${madeUp()}`];
const KEPT = "# keys\nEMPTY=\nLD_PRELOAD=/x.so\nstray words\n";
const FILE = `export API_KEY=${KEY} # ours\nPEM="${PEM}"\n${KEPT}DEBUG=true\nPORT=3000\nDB_USER='$app'\n`;

const stored = async (sandbox, lane = "env", options = {}) => {
  await sandbox.person(
    ["access", lane, "--out", join(sandbox.temp, "out"), "--format", "json", "--force"],
    options,
  );
  return JSON.parse(sandbox.read(join(sandbox.temp, "out")));
};
const guarded = ({ home }) =>
  secretFiles({ state: join(home, ".local/state/warden") }).map(({ file }) => file);
const echo = async (sandbox, script) =>
  (await sandbox.agent(["access", "env", "--exec", "--", "sh", "-c", `echo ${script}`])).stdout.trim();

describeEachStore("import", (sandboxFor) => {
  async function withFile(text = FILE, catalog = {}) {
    const sandbox = await sandboxFor({ lanes: [], ...catalog });
    sandbox.write(".env", text);
    const args = (flags) => ["import", ".env", "--mount", sandbox.mount, ...flags];
    return {
      ...sandbox,
      byPerson: (...flags) => sandbox.person(args(flags)),
      byAgent: (...flags) => sandbox.agent(args(flags)),
    };
  }

  test("moves a Windows file into one high lane, printing no value, and can be run again", async () => {
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const sandbox = await withFile(windows(FILE));
    const { exitCode, stdout, stderr } = await sandbox.byPerson("--public", "DB_USER");
    expect([exitCode, stdout]).toEqual([0, "warden access env --exec -- COMMAND\n"]);
    expect(stderr).toMatch(/EMPTY.*empty[^]*LD_PRELOAD.*forbidden[^]*\.env:7: this line[^]*--remove/);
    expect(stderr + sandbox.read("catalog.yaml")).not.toMatch(/demo-|3000|stray/);
    expect(await stored(sandbox)).toEqual({
      API_KEY: KEY,
      PEM,
      DEBUG: "true",
      PORT: "3000",
      DB_USER: "$app",
    });
    expect(await echo(sandbox, "$API_KEY $DEBUG $PORT $DB_USER")).toBe(
      "[warden:masked API_KEY] true 3000 $app",
    );
    expect(sandbox.read(".env")).toEqual(windows(FILE));

    const catalog = sandbox.read("catalog.yaml");
    for (let run = 0; run < 2; run++)
      expect((await sandbox.byPerson("--public", "DB_USER", "--remove")).exitCode).toBe(0);
    expect([sandbox.read(".env"), sandbox.read("catalog.yaml")]).toEqual([windows(KEPT), catalog]);
    expect(
      JSON.parse((await sandbox.person(["access", "env", "--fingerprint", "--json"])).stdout)[0].version,
    ).toBe(1);
    expect((await sandbox.person(["catalog", "lint"])).exitCode).toBe(0);
  });

  test("adds new variables to its lane, and never overwrites a different value", async () => {
    const sandbox = await withFile(`A=${KEY}\n`);
    await sandbox.byPerson();
    const changed = `A=${madeUp()}\nB=second\n`;
    sandbox.write(".env", changed);
    expect(await sandbox.byPerson("--remove")).toMatchObject({
      exitCode: 8,
      stderr: expect.stringContaining("different value for A"),
    });
    expect([sandbox.read(".env"), await stored(sandbox)]).toEqual([changed, { A: KEY }]);
    sandbox.write(".env", "B=second\nPORT=3000\n");
    await sandbox.byPerson();
    expect(await echo(sandbox, "$A $B $PORT")).toBe("[warden:masked A] [warden:masked B] 3000");
  });

  test("an agent makes no field public, and its change to a stored secret waits", async () => {
    const sandbox = await withFile(`A=${KEY}\nPORT=3000\n`);
    expect((await sandbox.byAgent("--public", "A")).exitCode).toBe(7);
    expect((await sandbox.byAgent()).exitCode).toBe(0);
    expect(await echo(sandbox, "$PORT")).toBe("[warden:masked PORT]");
    await sandbox.byPerson();
    expect(await echo(sandbox, "$PORT")).toBe("3000");
    sandbox.write(".env", "B=second-value\n");
    expect((await sandbox.byAgent("--remove")).exitCode).toBe(10);
    expect([sandbox.read(".env"), await stored(sandbox)]).toEqual([
      "B=second-value\n",
      { A: KEY, PORT: "3000" },
    ]);
    const [{ id }] = JSON.parse((await sandbox.person(["review", "list", "--json"])).stdout);
    expect(await sandbox.person(["review", "approve", id])).toMatchObject({ exitCode: 0 });
    expect((await sandbox.byAgent("--remove")).exitCode).toBe(0);
    expect([sandbox.read(".env"), await echo(sandbox, "$B")]).toEqual(["", "[warden:masked B]"]);
  });

  test("an agent cannot reach an existing secret by importing onto its path", async () => {
    const sandbox = await withFile(`token=${KEY}\n`, {
      lanes: [{ id: "old", path: "old", env: { token: "token" }, agents: [] }],
    });
    await sandbox.put("old", KEY);
    expect((await sandbox.byAgent("--id", "old")).exitCode).toBe(7);
    sandbox.setCatalog({ lanes: [] });
    expect((await sandbox.byAgent("--path", "old")).exitCode).toBe(8);
    expect(await lanesIn(sandbox)).toEqual([]);
  });
});

test.each([
  ["review", 10, ["draft"]],
  ["locked", 8, []],
])("an agent's import follows writes: %s", async (writes, exitCode, statuses) => {
  const sandbox = createSandbox({ writes, lanes: [] });
  sandbox.write(".env", FILE);
  expect((await sandbox.agent(["import", ".env", "--remove"])).exitCode).toBe(exitCode);
  expect([sandbox.read(".env"), (await lanesIn(sandbox)).map(({ status }) => status)]).toEqual([
    FILE,
    statuses,
  ]);
});

test("--split makes a lane for each variable", async () => {
  const sandbox = createSandbox({ lanes: [] });
  sandbox.write(".env", `API_KEY=${KEY}\nPORT=3000\n`);
  const { stdout } = await sandbox.person(["import", ".env", "--split", "--remove"]);
  expect([stdout, sandbox.read(".env"), guarded(sandbox)]).toEqual([
    "warden access api-key port --exec -- COMMAND\n",
    "",
    [],
  ]);
  expect(await stored(sandbox, "api-key")).toEqual({ API_KEY: KEY });
});

test("two projects of one name keep their values apart", async () => {
  const sandbox = createSandbox();
  const folders = ["one/app", "two/app"].map(sandbox.path);
  for (const cwd of folders) {
    mkdirSync(cwd, { recursive: true });
    sandbox.write(join(cwd, ".env"), `A=${cwd}\n`);
    await sandbox.person(["init"], { cwd });
    await sandbox.person(["import", ".env"], { cwd });
  }
  for (const cwd of folders) expect(await stored(sandbox, "env", { cwd })).toEqual({ A: cwd });
});

test("a file that it cannot take is refused by its cause, and nothing changes", async () => {
  const sandbox = createSandbox({ lanes: [{ id: "env", risk: "low", path: "p", env: { A: "a" } }] });
  const cases = [
    ["missing", undefined, 2, "not a file"],
    ["utf16", Buffer.from("\ufeffA=b\n", "utf16le"), 2, "UTF-8"],
    ["huge", "#".repeat(2 ** 21), 2, "1 MiB"],
    [".env", FILE, 8, "low risk"],
  ];
  for (const [name, content, exitCode, cause] of cases) {
    if (content) sandbox.write(name, content);
    expect(await sandbox.person(["import", name, "--remove"])).toMatchObject({
      exitCode,
      stderr: expect.stringContaining(cause),
    });
  }
  expect([sandbox.read(".env"), (await lanesIn(sandbox)).length]).toEqual([FILE, 1]);
});

test.each([
  ["y\r", KEPT],
  ["\r", FILE],
])("on a terminal it offers to take the lines out (%j)", async (reply, left) => {
  const sandbox = createSandbox({ lanes: [] });
  sandbox.write(".env", FILE);
  const terminal = spawn(process.execPath, [WARDEN, "import", ".env"], {
    cwd: sandbox.project,
    env: sandbox.env,
  });
  let screen = "";
  const listener = terminal.onData((data) => {
    if (!(screen += data).includes("[y/N]")) return;
    listener.dispose();
    terminal.write(reply);
  });
  expect(await new Promise((done) => terminal.onExit(done))).toMatchObject({ exitCode: 0 });
  expect([screen.includes("[y/N]"), sandbox.read(".env")]).toEqual([true, left]);
});

test("of racing imports with different values, one lands and the others keep their files", async () => {
  const sandbox = createSandbox({ lanes: [] });
  const values = [madeUp(), madeUp(), madeUp(), madeUp()];
  values.forEach((value, at) => sandbox.write(`f${at}`, `A=${value}\n`));
  const results = await Promise.all(
    values.map((_, at) => sandbox.person(["import", `f${at}`, "--id", "env", "--remove"])),
  );
  const codes = results.map(({ exitCode }) => exitCode);
  expect(codes.toSorted()).toEqual([0, ...Array(3).fill(EXIT.conflict)]);
  expect(await stored(sandbox)).toEqual({ A: values[codes.indexOf(0)] });
  expect(values.map((_, at) => sandbox.read(`f${at}`) === "")).toEqual(codes.map((code) => code === 0));
});
