// Real frameworks under `run`, and the recipes of docs/environments.md as they are written.
import { readdirSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { blocks, read } from "../docs/pages.js";
import { atTerminal, projectWith } from "../../catalog/dotenv/support.js";
import { startPostgres } from "../../support/postgres.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";
import { MODULES, TOOLS } from "./tools.js";

const KEYS = { development: madeUp(), test: madeUp(), production: madeUp() };
const QUIET = {
  NEXT_TELEMETRY_DISABLED: "1",
  TURBO_TELEMETRY_DISABLED: "1",
  CHECKPOINT_DISABLE: "1",
  npm_config_update_notifier: "false",
};
const RECORD = 'require("fs").writeFileSync("seen", process.env.API_KEY)';

async function app(files: Record<string, string>, manifest = {}) {
  const box = projectWith(
    {
      ".env": `API_KEY=${KEYS.development}\n`,
      ".env.test": `API_KEY=${KEYS.test}\n`,
      ".env.production": `API_KEY=${KEYS.production}\n`,
      "package.json": JSON.stringify({ name: "shop", ...manifest }),
      ...files,
    },
    createSandbox(undefined, QUIET),
  );
  expect((await box.person(["import", "--remove"])).exitCode).toBe(0);
  symlinkSync(MODULES, box.path("node_modules"));
  box.install("vitest", resolve("node_modules/.bin/vitest"));
  box.install();
  const folders = [TOOLS.make(), TOOLS.direnv(), TOOLS.go(), TOOLS.python()].map(dirname);
  box.env.PATH = [box.env.PATH, join(MODULES, ".bin"), ...folders].join(":");
  /** The mode whose key the script's program wrote down. */
  const modeOf = async (script: string, shell = "bash") => {
    box.write("seen", "nothing");
    const { exitCode, stdout, stderr } = await box.run(shell, ["-c", script]);
    expect(exitCode, `${script}\n${stdout}${stderr}`).toBe(0);
    return Object.keys(KEYS).find((mode) => KEYS[mode] === box.read("seen")) ?? box.read("seen");
  };
  return { ...box, modeOf };
}

function recipe(language: string, part: string): string {
  return blocks(read("docs/environments.md"), language).find((block) => block.includes(part));
}
const recipeLine = (part: string) =>
  recipe("bash", part)
    .split("\n")
    .find((line) => line.includes(part));

test("Vitest and Jest get the test values, through npm, pnpm and make", async () => {
  const scripts = {
    test: "pnpm run unit",
    unit: "vitest run --globals",
    other: "cross-env TZ=UTC jest",
  };
  const box = await app(
    { "key.test.js": `test("key", () => { ${RECORD} });`, Makefile: "qa:\n\t@npm run other\n" },
    { scripts },
  );
  for (const command of ["npm test", "pnpm unit", "npx jest", "pnpm other", "make qa"])
    expect(await box.modeOf(`warden run -- ${command}`), command).toBe("test");
});

test("Vite serves with development's values, and builds only once it is told which", async () => {
  const config = `export default ({ command }) => ({
    define: { KEY: JSON.stringify(process.env.API_KEY) },
    plugins: [{ name: "stop", configureServer() { ${RECORD}; process.exit(); } }],
  });`;
  const files = {
    "vite.config.js": config,
    "index.html": '<script type="module">alert(KEY)</script>',
  };
  const box = await app(files, { scripts: { web: "vite", build: "vite build" } });
  expect(await box.modeOf("warden run -- npm run web")).toBe("development");
  const build = ["run", "--", "npm", "run", "build"];
  expect((await box.person(build)).exitCode).toBe(2);
  expect((await atTerminal(box, build, [["Which environment", "production"]])).exitCode).toBe(0);
  expect(box.read(`dist/assets/${readdirSync(box.path("dist/assets"))[0]}`)).toContain(
    KEYS.production,
  );
  expect((await box.agent(build)).exitCode).toBe(2);
});

test("so does Next", async () => {
  const files = { "next.config.js": `${RECORD};`, "pages/index.js": "export default () => null;" };
  const scripts = { web: "next dev --webpack -H 127.0.0.1", build: "next build --webpack" };
  const box = await app(files, { scripts, dependencies: { next: "16" } });
  const serve =
    "set -m; warden run -- npm run web & until grep -qv nothing seen; do sleep 0.2; done; kill -- -$!; wait; true";
  expect(await box.modeOf(serve)).toBe("development");
  expect((await box.person(["run", "--", "npm", "run", "build"])).exitCode).toBe(2);
  expect(await box.modeOf("warden run --env production -- npm run build")).toBe("production");
});

test("Prisma, in a pretest script, empties the test database alone", async () => {
  const postgres = await startPostgres(TOOLS.postgres());
  onTestFinished(() => postgres.stop());
  const url = (name) =>
    `postgresql://admin:${postgres.password}@127.0.0.1:${postgres.port}/${name}`;
  const schema = 'datasource db {\nprovider = "postgresql"\nurl = env("DATABASE_URL")\n}\n';
  const files = {
    ".env": `DATABASE_URL=${url("dev")}\n`,
    ".env.test": `DATABASE_URL=${url("tests")}\n`,
    "prisma/schema.prisma": schema,
    "empty.sql": "truncate orders",
    "a.test.js": 'test("a", () => {});',
  };
  const pretest = "prisma db execute --schema prisma/schema.prisma --file empty.sql";
  const box = await app(files, { scripts: { pretest, test: "jest" } });
  const sql = async (name, text) =>
    (await box.run(postgres.program("psql"), ["-XAt", url(name), "-c", text])).stdout;
  for (const name of ["dev", "tests"]) {
    await sql("postgres", `create database ${name}`);
    await sql(name, "create table orders as select 1");
  }
  expect((await box.agent(["run", "--", "npx", ...pretest.split(" ")])).exitCode).toBe(2);
  await box.modeOf('eval "$(warden env)"; warden run -- npm test');
  const count = "select count(*) from orders";
  expect([await sql("dev", count), await sql("tests", count)]).toEqual(["1\n", "0\n"]);
});

test("the recipes for shells, direnv and an editor", async () => {
  const box = await app({
    record: '#!/bin/sh\nprintf %s "$API_KEY" > seen\n',
    ".envrc": recipe("bash", "warden env"),
  });
  await box.run("chmod", ["+x", "record"]);
  symlinkSync(box.path("record"), join(box.root, "installed/code"));
  const loaders = [
    ...["sh", "bash", TOOLS.zsh()].map((shell) => [shell, recipe("sh", "warden env")]),
    [TOOLS.fish(), recipe("fish", "warden env")],
    ["bash", 'direnv allow; eval "$(direnv export bash)"\n'],
  ];
  for (const [shell, load] of loaders) {
    expect(await box.modeOf(`${load}./record`, shell)).toBe("development");
    expect(await box.modeOf(`${load}warden run --env test -- ./record`, shell)).toBe("test");
  }
  expect(await box.modeOf(recipe("bash", "code ."))).toBe("development");
  const text = `a'b"\\'\\\\ $(false) (false) $HOME\n${madeUp()}\\`;
  await box.put("env", text, "--field", "API_KEY");
  for (const [shell, load] of loaders)
    expect(await box.modeOf(`${load}./record`, shell)).toBe(text);
});

test("the recipes for Python and Go", async () => {
  const record = 'open("seen", "w").write(os.environ["API_KEY"])';
  const box = await app({
    "test_key.py": `import os, unittest\nclass Key(unittest.TestCase):\n  def test_key(self): ${record}\n`,
    "notebook.py": recipe("python", "warden") + record,
    "go.mod": "module shop\n",
    "key_test.go": `package shop\nimport ("os"; "testing")\nfunc TestKey(*testing.T) { os.WriteFile("seen", []byte(os.Getenv("API_KEY")), 0600) }\n`,
  });
  expect(await box.modeOf(recipeLine("unittest"))).toBe("test");
  expect(await box.modeOf("python3 notebook.py")).toBe("development");
  expect(await box.modeOf(recipeLine("go test"))).toBe("test");
});

test.skipIf(!onPath("rails"))("the recipe for Rails", async () => {
  const box = await app({
    "bin/rails":
      '#!/usr/bin/env ruby\nrequire "pathname"\nAPP_PATH = File.expand_path("config/application")\nrequire "rails/commands"\n',
    "config/application.rb":
      'require "rails"\nclass Shop < Rails::Application\n  config.eager_load = false\nend\n',
    "test/key_test.rb": `require "./config/application"\nShop.initialize!\nrequire "minitest/autorun"
      class KeyTest < Minitest::Test\n def test_key = File.write("seen", ENV["API_KEY"])\nend\n`,
  });
  await box.run("chmod", ["+x", "bin/rails"]);
  expect(await box.modeOf(recipeLine("rails test"))).toBe("test");
});
