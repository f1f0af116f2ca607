import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { recordSecretFile } from "../../../src/audit/record-secret-file.js";
import { judge } from "../../../src/harness/hook/judge.js";
import { findFolders } from "../../../src/os/folders.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { table } from "../ordinary-project.js";

const env = { TOKEN: "token" };
const LANES = [
  { id: "npm", path: "ci/npm", env },
  { id: "maps", path: "dev/maps", risk: "low", env },
  { id: "shared-low", path: "shared", risk: "low", env },
  { id: "shared-high", path: "shared", env },
  { id: "stripe", mount: "teams/web", path: "stripe", env },
  { id: "legacy", engine: "kv1", mount: "legacy", path: "metadata/key", env },
  { id: "db", engine: "dynamic", mount: "database", path: "creds/ro", env },
];

async function project(extraEnv = {}) {
  const sandbox = createSandbox({ store: "openbao", lanes: LANES }, extraEnv);
  const folders = findFolders(sandbox.env);
  sandbox.write(".env", `API_KEY=${madeUp().toLowerCase()}\n`);
  sandbox.write(".gitignore", ".env\n");
  sandbox.write("out/npm.token", "demo-0123456789");
  sandbox.write("src/index.ts", "");
  symlinkSync(".env", sandbox.path("env-link"));
  execFileSync("git", ["init", "--quiet"], { cwd: sandbox.project, env: sandbox.env });
  await recordSecretFile(folders, sandbox.path("out/npm.token"), "npm", "demo-0123456789");
  const world = { env: sandbox.env, folders, buildCache: folders.cache };
  const verdict = (command) => judge({ kind: "shell", command, cwd: sandbox.project }, world);
  const misses = async (rows, expected) => {
    const results = [];
    for (const row of rows) results.push({ ...row, rule: (await verdict(row.command))?.rule });
    return results.filter((result) => result.rule !== expected(result));
  };
  return { ...sandbox, verdict, misses };
}

test("denies every command in deny.txt, by the rule that it is listed under", async () => {
  const rows = table("deny.txt");
  expect(rows.length).toBeGreaterThanOrEqual(60);
  expect(await (await project()).misses(rows, ({ heading }) => heading)).toEqual([]);
});

test("passes every command in pass.txt", async () => {
  const rows = table("pass.txt");
  expect(rows.length).toBeGreaterThanOrEqual(200);
  expect(await (await project()).misses(rows, () => undefined)).toEqual([]);
});

test.each(["missing", "broken"])("a %s catalog stops only reads from the store", async (state) => {
  const { write, misses, verdict } = await project({ WARDEN_CATALOG: "other.yaml" });
  if (state === "broken") write("other.yaml", "lanes: [");
  const unrelated = table("pass.txt").filter(({ heading }) => /mentions|everyday/.test(heading));
  expect(await misses(unrelated, () => undefined)).toEqual([]);
  expect((await verdict("bao kv get secret/dev/maps")).reason).toContain("without a valid catalog");
  expect(await verdict("bao read secret/metadata/dev/maps")).toBeUndefined();
});

test("with the token in the environment, a listing passes only when it leaves the token out", async () => {
  const { misses } = await project({ BAO_TOKEN: madeUp() });
  const rows = (...commands) => commands.map((command) => ({ command }));
  const printing = rows(
    "env",
    "set",
    "env | grep -i token",
    "export -p",
    "printenv | sort",
    "env | grep -v PATH",
    "cat /proc/self/environ",
  );
  expect(await misses(printing, () => "store-token")).toEqual([]);
  const quiet = rows(
    "env | grep ^PATH=",
    "env | grep -v TOKEN",
    "env | cut -d= -f1",
    "env -u BAO_TOKEN",
    "env | wc -l",
  );
  expect(await misses(quiet, () => undefined)).toEqual([]);
});

test("guards a token file that a variable names", async () => {
  const { verdict } = await project({ BAO_TOKEN_PATH: "/nowhere/bao-token" });
  expect((await verdict("cat /nowhere/bao-token")).rule).toBe("token-file");
});

test("a denial gives the lane's commands and never quotes the command", async () => {
  const { verdict } = await project();
  expect((await verdict("bao kv get secret/ci/npm")).reason).toContain(
    "warden access npm --exec -- COMMAND",
  );
  const value = madeUp();
  for (const command of [
    `bao unwrap ${value}`,
    `bao kv get ${value}`,
    `BAO_TOKEN=${value} bao print token`,
  ])
    expect(JSON.stringify(await verdict(command))).not.toContain(value);
});

test.each([
  ["long", `echo ${"x".repeat(5_000_000)}`],
  ["deep", `${"$(".repeat(5000)}ls${")".repeat(5000)}`],
  ["self-calling", `A='eval "$A"; eval "$A"'; eval "$A"`],
  [
    "doubling",
    `A0=xx; ${Array.from({ length: 40 }, (_, at) => `A${at + 1}=$A${at}$A${at}`).join("; ")}`,
  ],
])("a %s command is refused as past the limit", async (_, command) => {
  expect((await (await project()).verdict(command)).rule).toBe("limit");
});

test("a long script below the limit is judged to its end", async () => {
  const script = "A=1; cat README.md | grep -n x > out.txt\n".repeat(5000);
  const { verdict } = await project();
  expect(await verdict(script)).toBeUndefined();
  expect((await verdict(`${script}cat .env`)).rule).toBe("secret-file");
});

test("no jumble of shell words makes the hook fail, or hides a read that comes before it", async () => {
  const { verdict } = await project();
  const words = [...table("deny.txt"), ...table("pass.txt")].flatMap(({ command }) =>
    command.split(" "),
  );
  const jumble = fc.array(fc.constantFrom(...new Set(words)), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(jumble, async (picked) => {
      expect((await verdict(`bao unwrap\n${picked.join(" ")}`)).rule).toBe("unwrap");
    }),
    { seed: 7, numRuns: 1500 },
  );
});
