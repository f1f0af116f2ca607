import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { onPath } from "../../support/tools.js";
import { followTutorial } from "./tutorial.js";
import { parseSource } from "../../../src/catalog/parse.js";
import { everyCommand } from "../../support/commands.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeWithServer } from "../../support/server.js";
import { blocks, read } from "./pages.js";
import { readersProject, withShell } from "./reader.js";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync("docs", { recursive: true }).map((name) => join("docs", name)),
].filter((name) => name.endsWith(".md"));

test("the README's transcript is what warden prints", async () => {
  const box = withShell(createSandbox());
  box.write("catalog.yaml", read("catalog.yaml"));
  await box.put("npm-publish", madeUp());
  const steps = blocks(read("README.md"), "console")[0].split(/^\$ /m).slice(1);
  expect(steps).toHaveLength(2);
  for (const step of steps) {
    const [command, ...output] = step.split("\n");
    expect((await box.shell(command, { WARDEN_AGENT_ID: "agent" })).stdout).toBe(output.join("\n"));
  }
});

test("the tutorial shows what warden prints", async () => {
  expect(await followTutorial()).toEqual(blocks(read("docs/tutorial.md"), "console"));
});

test("the demo shows all that it says", async () => {
  expect((await execa("npx", ["tsx", "scripts/demo/tour.ts"])).stdout).toContain(
    "received the real token",
  );
});

test("the README's first step puts a harness in a session", async () => {
  const box = createSandbox();
  box.install();
  box.install("gemini", onPath("printenv"));
  const step = blocks(read("README.md"), "sh").find((block) => block.includes("warden "));
  await box.run("sh", ["-ec", step]);
  const { stdout } = await box.run("bash", ["-ic", "gemini WARDEN_SESSION"], { detached: true });
  expect(stdout).toMatch(/^\d{8}-/);
});

test("the README's steps take a .env file to a running app", async () => {
  const box = createSandbox();
  const value = madeUp();
  box.install();
  box.write(".env", `API_KEY=${value}\nPORT=3000\n`);
  box.write(
    "package.json",
    JSON.stringify({
      scripts: {
        start: "node --env-file=.env -p \"process.env.PORT + ' ' + process.env.API_KEY\"",
      },
    }),
  );
  const steps = blocks(read("README.md"), "sh").find((block) => block.includes("warden import"));
  const { stdout, stderr, exitCode } = await box.run("sh", ["-ec", steps], {
    env: { npm_config_update_notifier: "false" },
  });
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toContain("3000 [warden:masked API_KEY]");
  expect(existsSync(box.path(".env")) ? box.read(".env") : "").not.toContain(value);
});

const RUN_WHOLE = ["README.md", "docs/openbao.md", "docs/recipes.md", "docs/tutorial.md"];

/** Some pages are run whole, by their own tests. Completion scripts are loaded by their own tests, in their own shells. */
function examplesInDocs() {
  const lines = PAGES.filter((page) => !RUN_WHOLE.includes(page)).flatMap((page) =>
    blocks(read(page), "sh").flatMap((block) => block.split("\n")),
  );
  return runnable(lines);
}

function runnable(lines) {
  const commands = lines.filter((line) => /^[^#]*\bwarden /.test(line));
  return [...new Set(commands.map((line) => /warden completion \w+/.exec(line)?.[0] ?? line))];
}

async function examplesInHelp() {
  const box = createSandbox();
  const lines = [];
  for (const name of ["", ...(await everyCommand()).map((command) => command.name)]) {
    const { stdout } = await box.person([...name.split(" ").filter(Boolean), "--help"]);
    const own = stdout.split("Examples:\n")[1]?.match(/(?<=^ {2}).*warden .*/gm) ?? [];
    expect(own, `the examples of \`warden ${name}\``).not.toEqual([]);
    lines.push(...own);
  }
  return runnable(lines);
}

const needsServer = (command) => /policy (apply|verify)|discover/.test(command);

async function expectAllToSucceed(commands, run) {
  const failures = [];
  for (const command of commands) {
    const { exitCode, stdout } = await run(command);
    if (exitCode !== 0) failures.push(`${command}\nexit ${exitCode}: ${stdout}`);
  }
  expect(failures).toEqual([]);
}

test("every example in the docs and in --help succeeds", { timeout: 300_000 }, async () => {
  const run = await readersProject();
  const examples = [...examplesInDocs(), ...(await examplesInHelp())];
  expect(examples.length).toBeGreaterThan(80);
  await expectAllToSucceed(
    examples.filter((command) => !needsServer(command)),
    run,
  );
  await expect(expectAllToSucceed(["warden show no-such-lane"], run)).rejects.toThrow();
});

describeWithServer("on a server", (server) => {
  test("so does every example that needs one", { timeout: 300_000 }, async () => {
    const examples = [...examplesInDocs(), ...(await examplesInHelp())].filter(needsServer);
    expect(examples).toContain("warden policy verify");
    await expectAllToSucceed(examples, await readersProject(server));
  });
});

test.each(PAGES)("the links and catalogs in %s hold", (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, path, anchor]) => {
      const file = path ? join(dirname(page), path) : page;
      const anchors = () =>
        read(file)
          .match(/(?<=^#+ ).*/gm)
          .map((title) =>
            title
              .toLowerCase()
              .replaceAll(" ", "-")
              .replace(/[^\w-]/g, ""),
          );
      return !existsSync(file) || (anchor && !anchors().includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
  for (const catalog of blocks(read(page), "yaml").filter((block) => /^lanes:/m.test(block))) {
    expect(parseSource(Buffer.from(catalog), page).catalog.lanes).not.toEqual([]);
  }
});
