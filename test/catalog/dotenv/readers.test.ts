import { expect, test } from "vitest";
import { findReaders } from "../../../src/catalog/dotenv/readers.js";
import { EXIT } from "../../../src/model/errors.js";
import { madeUp } from "../../support/sandbox.js";
import { atTerminal, projectWith } from "./support.js";

const ENV = `PORT=3000\nAPI_KEY=${madeUp()}\n`;
const scripts = (dev: string) => JSON.stringify({ scripts: { dev } });
const compose = (lines: string) => `services:\n  app:\n    image: app\n    ${lines}\n`;

function toolsNamed(file: string, text: string, dotenv = ".env") {
  const box = projectWith({
    "web/.env": "PORT=1\n",
    [dotenv]: ENV,
    "web/package.json": scripts("vite"),
    [file]: text,
  });
  const leaving = [{ file: box.path(dotenv), names: ["API_KEY"] }];
  return findReaders(box.project, box.home, leaving).map(({ tool }) => tool);
}

test.each([
  ["turbo.json", '{"tasks": {"dev": {}}}'],
  ["turbo.json", '{"tasks": {"dev": {}, "build": {"env": ["API_KEY"]}}}'],
  ["turbo.json", '{"globalEnv": ["*", "!API_*"], "tasks": {"dev": {}}}'],
  ["package.json", scripts("turbo run dev"), "web/.env"],
  ["package.json", scripts("pnpm -r dev"), "web/.env"],
  ["package.json", scripts("npm run dev --workspaces"), "web/.env"],
  ["Makefile", "include .env\n"],
  ["Makefile", "ifneq (,$(wildcard ./.env))\n    -include $(CURDIR)/.env\nendif\n"],
  ["api/rules.mk", "include ../.env\n"],
  ["compose.yaml", compose("env_file: .env")],
  ["compose.yaml", compose("env_file: [a.env, 'docker.env']"), "docker.env"],
  [
    "ops/docker-compose.dev.yml",
    compose("env_file:\n      - path: ../.env\n        required: false"),
  ],
  ["compose.yaml", compose("environment:\n      KEY: ${API_KEY}")],
  ["compose.yaml", compose("volumes:\n      - .:/app")],
  ["compose.yaml", compose("volumes:\n      - ./.env:/app/.env:ro")],
  ["web/tests/config.ts", 'dotenv.config({ path: join(here, "../../.env") });\n'],
  [".envrc", "dotenv\n"],
  [".envrc", "dotenv_if_exists .env.local\n", ".env.local"],
  ["app/settings.py", "config = dotenv_values()\n"],
  ["app/settings.py", 'config = dotenv_values(BASE / ".env")\n'],
  ["config.js", 'const config = require("dotenv").config().parsed;\n'],
  ["bin/up.sh", "docker run --rm \\\n  --env-file .env app\n"],
  ["up.sh", "export $(cat .env | xargs)\n"],
])("names %s with %j", (file, text, dotenv) => {
  expect(toolsNamed(file, text, dotenv)).toHaveLength(1);
});

test.each([
  ["turbo.json", '{"envMode": "loose", "tasks": {"dev": {}}}'],
  ["turbo.jsonc", '{ // ours\n"globalPassThroughEnv": ["API_*"], "tasks": {"dev": {}}}'],
  ["turbo.json", '{"tasks": {"build": {"env": ["API_KEY"]}}}'],
  ["package.json", scripts("pnpm -r dev")],
  ["package.json", scripts("npm run build && rm -r dist"), "web/.env"],
  ["package.json", scripts("node --env-file .env app.js")],
  ["Makefile", "# include .env\ninclude .env.example common.mk\n"],
  ["other/Makefile", "include .env\n"],
  ["compose.yaml", compose("env_file: db.env")],
  ["compose.yaml", compose("# env_file: .env")],
  ["compose.yaml", compose("env_file: .env\n    environment:\n      - API_KEY")],
  ["compose.yaml", compose("ports: ['${PORT}:80']")],
  ["compose.yaml", compose("volumes:\n      - ./data:/data")],
  ["api/settings.py", 'env_file = "../.env"\n'],
  [".envrc", "use nix\n# dotenv\n"],
  [".envrc", 'eval "$(warden env)"\ndotenv\n'],
  ["app.py", "from dotenv import load_dotenv\nload_dotenv()\n"],
  ["app.py", "config = {**dotenv_values(), **os.environ}\n"],
  ["node_modules/lib/Makefile", "include ../../.env\n"],
  ["up.sh", "set -a; . ./.env; set +a\n"],
])("does not name %s with %j", (file, text, dotenv) => {
  expect(toolsNamed(file, text, dotenv)).toEqual([]);
});

test("with a reader, only a person's word takes a line out", async () => {
  const box = projectWith({ ".env": ENV, Makefile: "all:\ninclude .env\n" });
  const named = "Makefile:2, make's include: start it as `warden run -- make`";
  for (const caller of [box.person, box.agent]) {
    const { exitCode, stderr } = await caller(["import", "--remove"]);
    expect([exitCode, stderr]).toEqual([EXIT.guard, expect.stringContaining(named)]);
  }
  expect((await box.agent(["import", "--remove", "--yes"])).exitCode).toBe(EXIT.refused);
  expect((await atTerminal(box, ["import", "--remove"], [["[y/N]", ""]])).exitCode).toBe(
    EXIT.guard,
  );
  expect((await atTerminal(box, ["import"], [["[y/N]", "n"]])).screen).toContain(named);
  expect(box.read(".env")).toBe(ENV);
  expect((await atTerminal(box, ["import", "--remove"], [["[y/N]", "y"]])).exitCode).toBe(0);
  expect(box.read(".env")).toContain("# API_KEY is in warden");
  expect((await box.agent(["import", "--remove"])).exitCode).toBe(0);
  box.write(".env", ENV);
  expect((await box.person(["import", "--remove", "--yes"])).stderr).toContain(named);
  expect(box.read(".env")).toContain("# API_KEY is in warden");
});
