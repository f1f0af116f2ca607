// Runs each recipe as it is written, with the real tool against a server on loopback.
import { chmodSync, createReadStream, existsSync } from "node:fs";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { expect, onTestFinished, test } from "vitest";
import { mockServer } from "../../support/mock-server.js";
import { startPostgres } from "../../support/postgres.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { findOrInstall, findPostgres } from "../../support/tools.js";
import { blocks, section } from "./pages.js";

const initdb = findPostgres();
const compose = findOrInstall(["docker-compose"], "docker-compose");
const value = madeUp();

async function reader(heading, files = {}) {
  const box = createSandbox(undefined, { npm_config_update_notifier: "false" });
  box.install();
  await box.person(["init"]);
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  const recipe = section("docs/recipes.md", heading);
  const follow = async (script = blocks(recipe, "sh")[0], { input = value, env = {} } = {}) => {
    const { exitCode, stdout, stderr } = await box.run("sh", ["-ec", script], { input, env });
    expect([exitCode, (stdout + stderr).includes(input)], stderr).toEqual([0, false]);
    return stdout;
  };
  return { ...box, recipe, follow };
}

test("npm publish", async () => {
  const registry = await mockServer((request, response) =>
    response.writeHead(request.method === "PUT" ? 200 : 404).end("{}"),
  );
  const box = await reader("Publish to npm", {
    "package.json": '{"name":"made-up","version":"1.0.0"}',
  });
  await box.follow(undefined, { env: { npm_config_registry: `${registry.address}/` } });
  expect(registry.requests.find(({ method }) => method === "PUT").headers.authorization).toBe(
    `Bearer ${value}`,
  );
  expect(box.read(".npmrc")).not.toContain(value);
});

test("git", async () => {
  const box = await reader("Use git with a token");
  const remote = await mockServer((request, response) => {
    const file = box.path(`../remote/.git${request.url.split("?")[0]}`);
    if (request.headers.authorization !== `Basic ${btoa(`x:${value}`)}`)
      response.writeHead(401, { "WWW-Authenticate": "Basic" }).end();
    else if (existsSync(file)) createReadStream(file).pipe(response);
    else response.writeHead(404).end();
  });
  await box.follow(`git init -q -b main ../remote; git -C ../remote -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first
    git -C ../remote update-server-info; git init -q; git remote add origin ${remote.address}; git config --global credential.helper store`);
  await box.follow();
  expect(await box.follow("git log --format=%s origin/main")).toBe("first\n");
  expect(existsSync(box.path("../home/.git-credentials"))).toBe(false);
});

test.skipIf(!initdb && !process.env.CI)("psql", async () => {
  const { port, password, psql, stop } = await startPostgres(initdb);
  onTestFinished(stop);
  const box = await reader("Query PostgreSQL");
  box.install("psql", psql[0]);
  const env = {
    PGHOST: "127.0.0.1",
    PGPORT: String(port),
    PGUSER: "admin",
    PGDATABASE: "postgres",
  };
  expect(await box.follow(undefined, { input: password, env })).toContain(" 42\n");
});

test.skipIf(!compose && !process.env.CI)(
  "Docker Compose, as far as what it would give the container",
  async () => {
    const box = await reader("Start Docker Compose", {
      ".env": `PORT=3000\nAPI_KEY=${value}\n`,
      "../docker": `#!/bin/sh\nexec ${compose} config\n`,
    });
    box.write("compose.yaml", blocks(box.recipe, "yaml")[0]);
    chmodSync(box.path("../docker"), 0o700);
    box.install("docker", box.path("../docker"));
    expect(await box.follow()).toMatch(/API_KEY: \[warden:masked API_KEY\]\n +PORT: "3000"/);
  },
);

test("an MCP server", async () => {
  const server = `require("readline").createInterface({ input: process.stdin }).on("line", (line) =>
    console.log(JSON.stringify({ id: JSON.parse(line).id, result: { token: process.env.TRACKER_TOKEN } })));`;
  const box = await reader("Give an MCP server its token", { "tracker-server.js": server });
  await box.follow();
  const { command, args } = JSON.parse(blocks(box.recipe, "json")[0]).mcpServers.tracker;
  const { stdout } = await box.run(command, args, { input: '{"id":1}\n' });
  expect(JSON.parse(stdout)).toEqual({ id: 1, result: { token: "[warden:masked TRACKER_TOKEN]" } });
});

test("a team without a server, and CI", async () => {
  const scripts = { start: "printenv API_KEY", test: "printenv API_KEY && ! printenv AGE_KEY" };
  const first = await reader("Share with a team, without a server", {
    ".env": `API_KEY=${value}\n`,
  });
  const identity = await generateIdentity();
  const [share, open] = blocks(first.recipe, "sh");
  await first.follow(
    `warden import --remove; ${share.replace("age1...", await identityToRecipient(identity))}`,
  );
  for (const script of [open, undefined]) {
    const clone = await reader("Run in CI", {
      "package.json": JSON.stringify({ scripts }),
      "../age-key.txt": identity,
    });
    await clone.follow(`cp ${first.path("catalog.yaml")} ${first.path("team.age")} .`);
    expect(await clone.follow(script, { env: { AGE_KEY: identity } })).toContain(
      "[warden:masked API_KEY]",
    );
  }
});
