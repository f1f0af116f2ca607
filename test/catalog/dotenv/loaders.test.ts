// The rule of an import: with the real loaders, an app sees what it saw before, in every environment.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { library, projectWith } from "./support.js";

const secrets = [];
const secret = () => secrets[secrets.push(madeUp()) - 1];

const FILES = {
  ".env": `# For everyone
APP_PORT=3000
APP_DB_HOST=localhost
export APP_DB_PASS=${secret()} # ask the team
APP_DATABASE_URL=postgres://app:\${APP_DB_PASS}@\${APP_DB_HOST}/shop
APP_API_URL=https://dev.example.com/api
APP_CACHE_URL=redis://localhost:6379
APP_SHARED_KEY='${secret()}'
APP_PEM="${secret()}
${secret()}"
APP_LATER_KEY=
APP_HASH_KEY='pa$word'
`,
  ".env.local": `APP_SHARED_KEY=${secret()}\r\nAPP_LATER_KEY="${secret()}"\r\nAPP_PORT=3001\r\n`,
  ".env.test": "APP_DB_HOST=db\nAPP_PEM=\nAPP_SHARED_KEY=${APP_DB_HOST}\n",
  ".env.production": `APP_DB_PASS=${secret()}
APP_SHARED_KEY=${secret()}
APP_API_URL=https://example.com/api
APP_CACHE_URL=redis://:${secret()}@cache:6379`,
};

const report = (variables) =>
  `require("fs").writeFileSync(process.env.OUT, JSON.stringify(Object.entries(${variables}).filter(([name]) => name.startsWith("APP_")).sort()))`;
const layers = (mode) => [".env", ".env.local", `.env.${mode}`].filter((name) => name in FILES);

/** Node's arguments for an app that loads its variables for one mode. */
const LOADERS = {
  Vite: (mode) => [
    "-e",
    `import(${library("vite/dist/node/index.js")}).then(({ loadEnv }) => ${report(`loadEnv("${mode}", ".", "APP_")`)})`,
  ],
  Next: (mode) => [
    "-e",
    `process.env.NODE_ENV = "${mode}"; require(${library("@next/env")}).loadEnvConfig(".", ${mode === "development"}); ${report("process.env")}`,
  ],
  "dotenv-expand": (mode) => [
    "-e",
    `require(${library("dotenv-expand")}).expand(require(${library("dotenv")}).config({ path: ${JSON.stringify(layers(mode).toReversed())}, quiet: true })); ${report("process.env")}`,
  ],
  "node --env-file": (mode) => [
    ...layers(mode).map((name) => `--env-file=${name}`),
    "-e",
    report("process.env"),
  ],
};

test.each(Object.keys(LOADERS))(
  "%s sees the same after an import, and after an export",
  async (loader) => {
    const box = projectWith({
      ...FILES,
      "package.json": JSON.stringify({ dependencies: { [loader.toLowerCase()]: "*" } }),
    });
    const everyMode = (start) =>
      Promise.all(
        ["development", "test", "production"].map(async (mode) => {
          const OUT = join(box.temp, mode);
          const { exitCode, stderr } = await start(mode, LOADERS[loader](mode), { env: { OUT } });
          expect(exitCode, stderr).toBe(0);
          return Object.fromEntries(JSON.parse(box.read(OUT)));
        }),
      );
    const before = await everyMode((_, args, options) => box.run("node", args, options));
    expect(Object.keys(before[0])).toHaveLength(10);

    const { exitCode, stderr } = await box.person(["import", "--remove"]);
    expect(exitCode, stderr).toBe(0);
    expect(stderr.includes("as in Vite, .env.local gives way")).toBe(loader !== "Next");
    const left = Object.keys(FILES).map(box.read).join("") + stderr + box.read("catalog.yaml");
    expect(secrets.filter((value) => left.includes(value))).toEqual([]);
    expect(
      await everyMode((mode, args, options) =>
        box.person(["run", "--env", mode, "--", "node", ...args], options),
      ),
    ).toEqual(before);

    expect((await box.person(["export", "--dotenv"])).exitCode).toBe(0);
    expect(Object.keys(FILES).map(box.read)).toEqual(Object.values(FILES));
  },
);

test("a byte-order mark before a moved line does not cost Node the next variable", async () => {
  const box = projectWith({ ".env": `\ufeffAPI_KEY=${madeUp()}\r\nPORT=3000\r\n` });
  await box.person(["import", "--remove"]);
  expect(
    (await box.person(["run", "--", "node", "--env-file=.env", "-p", "process.env.PORT"])).stdout,
  ).toBe("3000\n");
});

test("a monorepo: each folder gets its own, from anywhere below it, and examples stay", async () => {
  const root = madeUp();
  const api = madeUp();
  const prod = madeUp();
  const example = `KEY=${madeUp()}\n`;
  const untouched = [
    ".env.example",
    ".env.bak",
    "docker.env",
    "examples/one/.env",
    "node_modules/a/.env",
    "other/.env",
  ];
  const box = projectWith({
    ".env": `KEY=${root}\n`,
    "apps/api/.env": `KEY=${api}\n`,
    "apps/api/.env.production": `KEY=${prod}\n`,
    "apps/api/src/index.js": "",
    "apps/web/index.js": "",
    "other/catalog.yaml": "",
    ...Object.fromEntries(untouched.map((name) => [name, example])),
  });
  symlinkSync("../../.env", box.path("apps/web/.env"));
  const { stdout, stderr } = await box.person(["import", "--remove"]);
  expect(stdout, stderr).toContain("cd apps/api && warden run --env production -- COMMAND\n");
  expect(stderr).toMatch(/not taken unless you name them: .*docker\.env/);
  expect(untouched.map(box.read)).toEqual(untouched.map(() => example));
  const from = (folder, ...flags) => box.seen(["KEY"], flags, { cwd: box.path(folder) });
  expect([
    await from("."),
    await from("apps"),
    await from("apps/web"),
    await from("apps/api/src"),
  ]).toEqual([[root], [root], [root], [api]]);
  expect(await from("apps/api/src", "--env", "production")).toEqual([prod]);
  expect(
    await box.seen(["KEY"], [], { cwd: box.path("apps/api"), env: { NODE_ENV: "production" } }),
  ).toEqual([prod]);
  expect(
    (await box.agent(["run", "--env", "production", "--", "true"], { cwd: box.path("apps/api") }))
      .exitCode,
  ).toBe(7);
  expect((await box.person(["run", "--env", "prodution", "--", "true"])).stderr).toContain(
    "did you mean --env production",
  );
});

test("files imported one by one, in any order, end up layered", async () => {
  const base = madeUp();
  const local = madeUp();
  const prod = madeUp();
  const own = madeUp();
  const box = projectWith({ ".env.production": `A_KEY=${prod}\n` });
  await box.person(["import", ".env.production", "--remove"]);
  box.write(".env", `A_KEY=${base}\nB_KEY=${base}\n`);
  box.write(".env.local", `B_KEY=${local}\nC_KEY=${own}\n`);
  await box.person(["import", ".env", "--remove"]);
  expect(box.read(".env.local")).toBe(`B_KEY=${local}\nC_KEY=${own}\n`);
  expect(await box.seen(["B_KEY"], ["env"])).toEqual(["unset"]);
  await box.person(["import", ".env.local", "--remove"]);
  expect(await box.seen(["A_KEY", "B_KEY"], ["--env", "production"])).toEqual([prod, local]);
  expect(await box.seen(["A_KEY", "B_KEY"], ["env", "env-local"])).toEqual([base, local]);
});

test("a line that is added to a later layer, or a nearer folder, wins as it would have", async () => {
  const key = madeUp();
  const box = projectWith({
    ".env": `A_KEY=${key}\nB_KEY=${key}\n`,
    ".env.local": "",
    ".env.development": `C_KEY=${key}\n`,
  });
  await box.person(["import", "--remove"]);
  box.write(".env.test", "export A_KEY=for-tests\n");
  box.write("web/.env", "B_KEY=its-own\n");
  const names = ["A_KEY", "B_KEY", "C_KEY"];
  expect(await box.seen(names, [], { env: { NODE_ENV: "test" } })).toEqual(["unset", key, "unset"]);
  expect(await box.seen(names, ["--env", "development"], { cwd: box.path("web") })).toEqual([
    key,
    "unset",
    key,
  ]);
  box.write(".env.local", "A_KEY=mine\nC_KEY=too-weak\n");
  expect((await box.agent(["run", "--env", "development", "--", "true"])).stderr).toMatch(
    /^warden: .env.local overrides warden for A_KEY;.*\n$/,
  );
});
