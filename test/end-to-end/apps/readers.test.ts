// Each real tool loses the value after an import, and gets it with the fix that the import printed.
import { expect, test } from "vitest";
import { library, projectWith } from "../../catalog/dotenv/support.js";
import { madeUp } from "../../support/sandbox.js";
import { MODULES, TOOLS } from "./tools.js";

const PROGRAMS = {
  turbo: `${MODULES}/.bin/turbo`,
  pnpm: `${MODULES}/.bin/pnpm`,
  make: TOOLS.make(),
  direnv: TOOLS.direnv(),
  compose: TOOLS.compose(),
  python: TOOLS.python(),
};
const KEY = madeUp();
const SHOW = 'printenv API_KEY > "$TMPDIR/seen"';
const showing = (dev: string) => JSON.stringify({ name: "web", scripts: { dev } });
const WORKSPACE = {
  "package.json": JSON.stringify({
    name: "top",
    workspaces: ["web"],
    packageManager: "npm@10.0.0",
  }),
  "package-lock.json": '{"lockfileVersion": 3, "packages": {}}',
  "web/package.json": showing(SHOW),
};
const TURBO = '"tasks": {"dev": {"cache": false}}';
const COMPOSE = "services:\n  app:\n    image: app\n";
const PYTHON = "import os\nfrom dotenv import dotenv_values\nprint(dotenv_values())\n";
const JS = `const dotenv = require(${library("dotenv")});\nconsole.log(dotenv.config().parsed.API_KEY);\n`;
const underWarden = (command: string) => `warden run -- sh -c '${command} > "$TMPDIR/seen"'`;

test.each([
  {
    says: 'add to "globalEnv": "API_KEY"',
    files: { ...WORKSPACE, "turbo.json": `{${TURBO}}` },
    fixed: { "turbo.json": `{"globalEnv": ["API_KEY"], ${TURBO}}` },
    command: "warden run -- turbo run dev",
  },
  {
    says: "start the scripts of web/package.json with `warden run --`",
    dotenv: "web/.env",
    files: {
      "package.json": JSON.stringify({ scripts: { dev: "pnpm -r dev" } }),
      "pnpm-workspace.yaml": "packages: [web]\n",
      "web/package.json": showing(SHOW),
    },
    fixed: { "web/package.json": showing(`warden run -- sh -c '${SHOW}'`) },
    command: "pnpm dev",
  },
  {
    says: "start the scripts of web/package.json with `warden run --`",
    dotenv: "web/.env",
    files: {
      ...WORKSPACE,
      "package.json": WORKSPACE["package.json"].replace(
        "{",
        '{"scripts": {"dev": "turbo run dev"},',
      ),
      "turbo.json": `{${TURBO}}`,
    },
    fixed: { "web/package.json": showing(`warden run -- sh -c '${SHOW}'`) },
    command: "turbo run dev",
  },
  {
    says: "`warden run -- make`",
    files: { Makefile: "include .env\nall:\n\t@echo $(API_KEY) > $(TMPDIR)/seen\n" },
    before: "make",
    command: "warden run -- make",
  },
  {
    says: "add `environment: [API_KEY]`",
    files: { "compose.yaml": `${COMPOSE}    env_file: .env\n` },
    fixed: { "compose.yaml": `${COMPOSE}    env_file: .env\n    environment: [API_KEY]\n` },
    command: underWarden("compose config"),
  },
  {
    says: "start it as `warden run -- docker compose`",
    files: { "compose.yaml": `${COMPOSE}    environment:\n      KEY: \${API_KEY}\n` },
    before: 'compose config > "$TMPDIR/seen"',
    command: underWarden("compose config"),
  },
  {
    says: 'add `eval "$(warden env)"` above it',
    files: { ".envrc": "dotenv\n" },
    fixed: { ".envrc": 'eval "$(warden env)"\ndotenv\n' },
    command: `direnv allow && direnv exec . ${SHOW}`,
  },
  {
    says: "`{**dotenv_values(...), **os.environ}`",
    files: { "app.py": PYTHON },
    fixed: { "app.py": PYTHON.replace("dotenv_values()", "{**$&, **os.environ}") },
    command: underWarden(`${PROGRAMS.python} app.py`),
  },
  {
    says: "read `process.env`",
    files: { "app.cjs": JS },
    fixed: { "app.cjs": JS.replace("dotenv.config().parsed", "process.env") },
    command: underWarden("node app.cjs"),
  },
  {
    says: "`set -a; . FILE; set +a`",
    files: { "up.sh": `export $(cat .env | xargs)\n${SHOW}\n` },
    fixed: { "up.sh": `set -a; . ./.env; set +a\n${SHOW}\n` },
    before: "sh up.sh",
    command: "warden run -- sh up.sh",
  },
])(
  "$command: $says",
  async ({ says, dotenv = ".env", files, fixed = {}, command, before = command }) => {
    const box = projectWith({ ...files, [dotenv]: `PORT=3000\nAPI_KEY=${KEY}\n` });
    box.install();
    for (const [name, program] of Object.entries(PROGRAMS)) box.install(name, program);
    const env = {
      DO_NOT_TRACK: "1",
      TURBO_NO_UPDATE_NOTIFIER: "1",
      pnpm_config_update_notifier: "false",
    };
    const seen = async (script: string) => {
      box.write(`${box.temp}/seen`, "");
      const { all } = await box.run("sh", ["-c", script], { env, all: true });
      return box.read(`${box.temp}/seen`).includes(KEY) || all;
    };
    expect((await box.person(["import", "--remove", "--yes"])).stderr).toContain(says);
    expect(await seen(before)).not.toBe(true);
    for (const [name, text] of Object.entries(fixed)) box.write(name, text);
    expect(await seen(command)).toBe(true);
  },
);
