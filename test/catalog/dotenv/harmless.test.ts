// An import or export changes only what it says.
import { chownSync, linkSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";
import { projectWith } from "./support.js";

const KEY = madeUp();
const ENV = `API_KEY=${KEY}\n`;
const MOVED = "# API_KEY is in warden (lane env)\n";
const IMPORT = ["import", "--remove"];
const isRoot = process.getuid() === 0;

/** Runs `code` in warden, at the call of `method` that stages or replaces .env. */
function interrupting(box, method: "chmodSync" | "renameSync", code: string) {
  const preload = join(box.temp, "preload.cjs");
  box.write(
    preload,
    `const fs = require("fs"), real = fs.${method};
    fs.${method} = (...args) => {
      if (/\\.tmp\\/new$/.test(args[0]) && fs.readFileSync(args[0], "utf8").match(/^(# )?API_KEY/)) { ${code} }
      return real(...args);
    };`,
  );
  return { env: { NODE_OPTIONS: `--require ${preload}` } };
}

test("a committed file keeps its stand-ins, and any file its keys for browsers", async () => {
  const published = `NEXT_PUBLIC_MAPS_KEY=AIza${"Sy7Qm2xW9pL4v".repeat(3).slice(0, 35)}\n`;
  const standIns =
    "API_KEY=test\nJWT_SECRET=test-secret-not-real\nDB_URL=postgres://app:postgres@localhost/test\n";
  const box = projectWith({ ".env": ENV + published, ".env.test": standIns, ".env.staging": ENV });
  await box.run("sh", [
    "-c",
    "git init -q && git add .env.* && git -c user.name=t -c user.email=t@example.com commit -qm x",
  ]);
  expect((await box.person(IMPORT)).stderr).toContain("that was committed: .env.staging\n");
  expect([box.read(".env"), box.read(".env.test")]).toEqual([MOVED + published, standIns]);
  const script = [
    "run",
    "--env",
    "test",
    "--",
    "node",
    "--env-file=.env.test",
    "-p",
    "process.env.API_KEY",
  ];
  expect(await box.person(script)).toMatchObject({ stdout: "test\n", stderr: "" });
});

test("it takes the working directory and below", async () => {
  const box = projectWith({ ".env": ENV, "services/mine/.env": ENV, "services/theirs/.env": ENV });
  await box.person(IMPORT, { cwd: box.path("services/mine") });
  expect([box.read(".env"), box.read("services/theirs/.env")]).toEqual([ENV, ENV]);
  expect(box.read("services/mine/.env")).not.toContain(KEY);
});

test.each([
  ["chmodSync", 'fs.writeFileSync("saved", "SAVED=1\\n"); fs.renameSync("saved", ".env")'],
  ["renameSync", 'fs.writeFileSync(".env", "SAVED=1\\n")'],
] as const)("an editor's save is kept (at %s)", async (method, save) => {
  const box = projectWith({ ".env": ENV });
  const { exitCode } = await box.person(IMPORT, interrupting(box, method, save));
  expect([exitCode, box.read(".env")]).toEqual([EXIT.conflict, "SAVED=1\n"]);
});

test.each([`${MOVED}API_KEY=new\n`, `API_KEY=new\n${MOVED}`])(
  "export stops at %j",
  async (typed) => {
    const box = projectWith({ ".env": ENV });
    await box.person(IMPORT);
    box.write(".env", typed);
    const { exitCode, stderr } = await box.person(["export", "--dotenv"]);
    expect([exitCode, box.read(".env")]).toEqual([EXIT.conflict, typed]);
    expect(stderr).toMatch(/\.env:\d sets API_KEY/);
  },
);

test("the next command removes what a killed export staged, and trailing spaces come back", async () => {
  const text = `API_KEY=${KEY}  \nB_KEY="${KEY} "\t\nC_KEY=${KEY} # ours \n`;
  const box = projectWith({ "api/.env": text });
  await box.person(IMPORT);
  await box.person(
    ["export", "--dotenv"],
    interrupting(box, "renameSync", "process.kill(process.pid, 9)"),
  );
  expect(readdirSync(box.path("api"))).toHaveLength(2);
  await box.person(["list"]);
  expect(readdirSync(box.path("api"))).toEqual([".env"]);
  await box.person(["export", "--dotenv"]);
  expect(box.read("api/.env")).toBe(text);
});

test("the owner stays, and a hard link is named", async () => {
  const box = projectWith({ ".env": ENV });
  if (isRoot) chownSync(box.path(".env"), 1000, 33);
  const { uid, gid } = statSync(box.path(".env"));
  linkSync(box.path(".env"), join(box.temp, "link"));
  expect((await box.person(IMPORT)).stderr).toMatch(/hard link.*\.env/);
  expect(statSync(box.path(".env"))).toMatchObject({ uid, gid });
});

test("a file that is a mount point is rewritten", async ({ skip }) => {
  const box = projectWith({ ".env": "", outside: ENV });
  const mounted = (...command: string[]) =>
    box.run("unshare", ["-rm", "sh", "-c", 'mount --bind outside .env && "$@"', "sh", ...command]);
  if ((await mounted("true")).exitCode !== 0) skip();
  expect([(await mounted(WARDEN, ...IMPORT)).exitCode, box.read("outside")]).toEqual([0, MOVED]);
});

test("a value that no program could be started with is named and left", async () => {
  const [fits, large] = [131_000, 140_000].map((length) => KEY.repeat(6000).slice(0, length));
  const box = projectWith({ ".env": `A_KEY=${fits}\nB_KEY=${large}\n` });
  expect((await box.person(IMPORT)).stderr).toMatch(/B_KEY was left.*128 KiB/);
  expect(await box.seen(["A_KEY", "B_KEY"])).toEqual([fits, "unset"]);
});

test("a first import of three files says under 70 words", async () => {
  const text = `PORT=3000\n${ENV}DB_PASSWORD=${madeUp()}\nJWT_SECRET=${madeUp()}\n`;
  const box = projectWith(
    { ".env": text, ".env.local": ENV, ".env.production": text },
    createSandbox(),
  );
  const { stdout, stderr } = await box.person(IMPORT);
  expect((stdout + stderr).match(/\S+/g).length).toBeLessThan(70);
  expect(stderr).toContain(".env.production: API_KEY, DB_PASSWORD, JWT_SECRET");
});

test("an empty .git above the project is no repository to put the catalog in", async () => {
  const box = projectWith({ ".env": `KEY=${madeUp()}\n` }, createSandbox());
  mkdirSync(box.path("../.git"));
  await box.person(["import"]);
  expect(box.read("catalog.yaml")).toContain('dotenv: ".env"');
});
