import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { lanesIn } from "../../catalog/support.js";
import { atTerminal, projectWith } from "../../catalog/dotenv/support.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";

const KEY = madeUp();
const PEM = `${madeUp()}\n${madeUp()}`;
const KEPT = "EMPTY=\nLD_PRELOAD=/x.so\nstray words\nDEBUG=true\nPORT=3000\n";
const FILE = `# keys\nexport API_KEY=${KEY} # ours\nPEM="${PEM}"\n${KEPT}OWNER_TAG=x9Zq2Lw7Kp\n`;
const MOVED = `# keys\n# export API_KEY is in warden (lane env) # ours\n# "PEM" is in warden (lane env)\n${KEPT}`;

const stored = async (sandbox, lane = "env") => {
  await sandbox.person([
    "access",
    lane,
    "--out",
    join(sandbox.temp, "out"),
    "--format",
    "json",
    "--force",
  ]);
  return JSON.parse(sandbox.read(join(sandbox.temp, "out")));
};
const echo = async (sandbox, script) =>
  (await sandbox.agent(["run", "--", "sh", "-c", `echo ${script}`])).stdout.trim();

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

  test("moves the secrets of a Windows file into one high lane, printing no value, and can be run again", async () => {
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const sandbox = await withFile(windows(FILE));
    const { exitCode, stdout, stderr } = await sandbox.byPerson("--public", "OWNER_TAG");
    expect([exitCode, stdout]).toEqual([0, "warden run -- COMMAND\n"]);
    expect(stderr).toMatch(
      /store: API_KEY, PEM\n.*file: EMPTY, DEBUG, PORT, OWNER_TAG\n.*LD_PRELOAD.*forbidden[^]*\.env:7: this line[^]*--remove/,
    );
    expect(stderr + sandbox.read("catalog.yaml")).not.toMatch(/demo-|3000|stray/);
    expect([await stored(sandbox), sandbox.read(".env")]).toEqual([
      { API_KEY: KEY, PEM },
      windows(FILE),
    ]);
    expect(await echo(sandbox, "$API_KEY true 3000")).toBe("[warden:masked API_KEY] true 3000");

    const catalog = sandbox.read("catalog.yaml");
    for (let run = 0; run < 2; run++) expect((await sandbox.byPerson("--remove")).exitCode).toBe(0);
    expect([sandbox.read(".env"), sandbox.read("catalog.yaml")]).toEqual([
      windows(`${MOVED}OWNER_TAG=x9Zq2Lw7Kp\n`),
      catalog,
    ]);
    expect(
      JSON.parse((await sandbox.person(["access", "env", "--fingerprint", "--json"])).stdout)[0]
        .version,
    ).toBe(1);
    expect((await sandbox.person(["catalog", "lint"])).exitCode).toBe(0);
  });

  test("adds new variables to its lane, and overwrites a different value only when told", async () => {
    const sandbox = await withFile(`A=${KEY}\n`);
    await sandbox.byPerson();
    const newer = madeUp();
    const changed = `A=${newer}\nB=Second4me\nPORT=3000\n`;
    sandbox.write(".env", changed);
    expect(await sandbox.byPerson("--remove")).toMatchObject({
      exitCode: EXIT.conflict,
      stderr: expect.stringContaining("different value for A"),
    });
    expect([sandbox.read(".env"), await stored(sandbox)]).toEqual([changed, { A: KEY }]);
    await sandbox.byPerson("--replace", "--secret", "PORT");
    expect(await stored(sandbox)).toEqual({ A: newer, B: "Second4me", PORT: "3000" });
    expect(await echo(sandbox, "PORT=$PORT")).toBe("PORT=[warden:masked PORT]");
  });

  test("an agent leaves settings in the file too, and its change to a stored secret waits", async () => {
    const sandbox = await withFile(`A=${KEY}\nDEBUG=true\n`);
    expect((await sandbox.byAgent("--public", "A")).exitCode).toBe(EXIT.refused);
    expect((await sandbox.byAgent("--remove")).exitCode).toBe(0);
    expect(sandbox.read(".env")).toBe("# A is in warden (lane env)\nDEBUG=true\n");
    sandbox.write(".env", "B=r7Kx2Qm9Zp4w\n");
    expect((await sandbox.byAgent("--remove")).exitCode).toBe(EXIT.queued);
    expect([sandbox.read(".env"), await stored(sandbox)]).toEqual(["B=r7Kx2Qm9Zp4w\n", { A: KEY }]);
    const [{ id }] = JSON.parse((await sandbox.person(["review", "list", "--json"])).stdout);
    expect(await sandbox.person(["review", "approve", id])).toMatchObject({ exitCode: 0 });
    expect((await sandbox.byAgent("--remove")).exitCode).toBe(0);
    expect(await echo(sandbox, "$B")).toBe("[warden:masked B]");
  });

  test("an agent cannot reach an existing secret by importing onto its path", async () => {
    const sandbox = await withFile(`token=${KEY}\n`, {
      lanes: [{ id: "old", path: "old", env: { token: "token" }, agents: [] }],
    });
    await sandbox.put("old", KEY);
    expect((await sandbox.byAgent("--id", "old")).exitCode).toBe(EXIT.refused);
    sandbox.setCatalog({ lanes: [] });
    expect((await sandbox.byAgent("--path", "old")).exitCode).toBe(EXIT.guard);
    expect(await lanesIn(sandbox)).toEqual([]);
  });
});

test.each([
  ["review", EXIT.queued, ["draft"]],
  ["locked", EXIT.guard, []],
])("an agent's import follows writes: %s", async (writes, exitCode, statuses) => {
  const sandbox = projectWith({ ".env": FILE }, createSandbox({ writes, lanes: [] }));
  expect((await sandbox.agent(["import", ".env", "--remove"])).exitCode).toBe(exitCode);
  expect([sandbox.read(".env"), (await lanesIn(sandbox)).map(({ status }) => status)]).toEqual([
    FILE,
    statuses,
  ]);
});

test("an agent may import a production file, and not use it afterwards", async () => {
  const box = projectWith({
    ".env": "DB_URL=postgres://localhost/shop\n",
    ".env.production": `DB_URL=postgres://app:${KEY}@db/shop\n`,
  });
  expect((await box.agent(["import", "--remove"])).exitCode).toBe(0);
  expect(await lanesIn(box)).toMatchObject([
    { dotenv: ".env" },
    { dotenv: ".env.production", extends: "env", agents: [] },
  ]);
  expect((await box.agent(["import", "--remove"])).exitCode).toBe(0);
  expect((await box.agent(["run", "--env", "production", "--", "true"])).exitCode).toBe(
    EXIT.refused,
  );
});

test("--split makes a lane for each variable, and run takes them all", async () => {
  const box = projectWith({ ".env": `API_KEY=${KEY}\nPIN=1234\nPORT=3000\n` });
  await box.person(["import", ".env", "--split", "--remove"]);
  expect([await stored(box, "api-key"), await box.seen(["API_KEY", "PIN"])]).toEqual([
    { API_KEY: KEY },
    [KEY, "1234"],
  ]);
});

test("a lane from an import with no dotenv key works as it did, until its file is imported again", async () => {
  const lane = { id: "env", path: "shop-12345678/env", env: { API_KEY: "API_KEY" } };
  const box = projectWith({ ".env": "" }, createSandbox({ lanes: [lane] }));
  await box.put("env", KEY);
  const env = { API_KEY: "the caller's" };
  await box.person(["set", "OTHER", "--generate"]);
  expect(await box.seen(["API_KEY"], ["env"], { env })).toEqual([KEY]);
  expect((await box.person(["run", "--", "true"])).stderr).toContain("warden run env -- COMMAND");
  box.write(".env.production", "API_KEY=${OTHER}\n");
  await box.person(["import", "--remove"]);
  expect(await box.seen(["API_KEY"], ["--env", "production"])).toEqual(["unset"]);
  expect([await box.seen(["API_KEY"]), await box.seen(["API_KEY"], [], { env })]).toEqual([
    [KEY],
    [env.API_KEY],
  ]);
});

test("a file that it cannot take is refused by its cause, and nothing changes", async () => {
  const sandbox = createSandbox({
    lanes: [{ id: "env", risk: "low", path: "p", env: { A: "a" } }],
  });
  const cases = [
    ["missing", undefined, EXIT.usage, "not a file"],
    ["utf16", Buffer.from("\ufeffA=b\n", "utf16le"), EXIT.usage, "UTF-8"],
    ["huge", "#".repeat(2 ** 21), EXIT.usage, "1 MiB"],
    [".env", FILE, EXIT.conflict, "low risk"],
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
  [
    ["OWNER_TAG PORT", "y"],
    `${MOVED.replace("PORT=3000", "# PORT is in warden (lane env)")}OWNER_TAG=x9Zq2Lw7Kp\n`,
  ],
  [[""], FILE],
])("on a terminal it shows the split, which the person can change (%j)", async (replies, left) => {
  const box = projectWith({ ".env": FILE });
  const { exitCode, screen } = await atTerminal(
    box,
    ["import"],
    replies.map((reply) => ["[y/N]", reply]),
  );
  expect([exitCode, box.read(".env")]).toEqual([0, left]);
  expect(screen).toContain("moves to the store: API_KEY, PEM, OWNER_TAG");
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
  expect(values.map((value, at) => sandbox.read(`f${at}`).includes(value))).toEqual(
    codes.map((code) => code !== 0),
  );
});

test("git's history is asked with the user's own git settings, and a git that cannot tell is named", async () => {
  const box = projectWith({ "api/.env": `A=${KEY}\n`, ".env": `A=${KEY}\n` });
  await box.run("sh", [
    "-c",
    "git init -q && git add api/.env && git -c user.name=t -c user.email=t@example.com commit -qm x",
  ]);
  expect((await box.person(["import"])).stderr).toMatch(/in git's history.*: api\/\.env\n/);
  const env = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "core.bare",
    GIT_CONFIG_VALUE_0: "not a boolean",
  };
  expect((await box.person(["import"], { env })).stderr).toContain("git could not tell");
});

test("with no catalog, it starts one at the top of the repository", async () => {
  const box = projectWith({ ".git/HEAD": "", "api/.env": `A=${KEY}\n` }, createSandbox());
  const cwd = box.path("api");
  expect((await box.agent(["import", ".env", "--remove"], { cwd })).exitCode).toBe(0);
  expect([await lanesIn(box), await box.seen(["A"], [], { cwd })]).toMatchObject([
    [{ dotenv: "api/.env" }],
    [KEY],
  ]);
});
