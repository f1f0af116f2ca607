import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseCatalog } from "../../src/catalog/parse.js";
import { COMMANDS } from "../../src/cli/commands/index.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import { describeWithServer } from "../support/server.js";
import { onPath } from "../support/tools.js";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync("docs", { recursive: true }).map((name) => join("docs", name)),
].filter((name) => name.endsWith(".md"));
const read = (page) => readFileSync(page, "utf8");

function blocks(text, language) {
  const fenced = [...text.matchAll(new RegExp(`^( *)\`\`\`${language}\n([^]*?)^ *\`\`\`$`, "gm"))];
  return fenced.map(([, indent, body]) => body.replace(new RegExp(`^${indent}`, "gm"), ""));
}

/** The example catalog with a value stored. Nothing that could reach a network is on the PATH. */
async function exampleSandbox() {
  const box = createSandbox();
  box.write("catalog.yaml", read("catalog.yaml"));
  await box.put("npm-publish", madeUp());
  box.install();
  box.install("node", process.execPath);
  for (const tool of ["sh", "base64", "cat", "printenv"]) box.install(tool, onPath(tool));
  for (const standIn of ["npm", "git", "curl", "psql", "deploy"]) box.install(standIn, onPath("true"));
  const shell = (script, env = {}) =>
    box.run("/bin/sh", ["-c", `exec 2>&1; ${script}`], {
      env: { PATH: join(box.root, "installed"), ...env },
    });
  return { ...box, shell };
}

async function expectUnderstood(commands) {
  const box = await exampleSandbox();
  for (const input of ["key.txt", "token.txt", "key.pem"]) box.write(input, madeUp());
  box.write(".env", `API_KEY=${madeUp()}\n`);
  for (const command of commands) {
    const misread =
      /unknown (option|command)|too many arguments|missing required|required option|invalid argument|needs --|unexpected failure|Syntax error/;
    expect((await box.shell(command)).stdout, command).not.toMatch(misread);
  }
}

test("the README's transcript is what warden prints", async () => {
  const box = await exampleSandbox();
  const steps = blocks(read("README.md"), "console")[0].split(/^\$ /m).slice(1);
  expect(steps).toHaveLength(2);
  for (const step of steps) {
    const [command, ...output] = step.split("\n");
    expect((await box.shell(command, { WARDEN_AGENT_ID: "agent" })).stdout).toBe(output.join("\n"));
  }
});

test("the README's steps take a .env file to a running app", async () => {
  const box = createSandbox();
  const value = madeUp();
  box.install();
  box.write(".env", `API_KEY=${value}\nPORT=3000\n`);
  box.write("package.json", JSON.stringify({ scripts: { start: "echo $PORT $API_KEY" } }));
  const steps = blocks(read("README.md"), "sh").find((block) => block.includes("warden import"));
  const { stdout, stderr, exitCode } = await box.run("sh", ["-ec", steps], {
    env: { npm_config_update_notifier: "false" },
  });
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toContain("3000 [warden:masked API_KEY]");
  expect(existsSync(box.path(".env")) ? box.read(".env") : "").not.toContain(value);
});

describeWithServer("the operator's page", (server) => {
  test("leads from an existing server to a bounded token", async () => {
    await server.api("POST", "secret/data/prod/db", { data: { password: madeUp() } });
    const page = read("docs/openbao.md");
    const box = createSandbox(undefined, server.env(await server.tokenWith(blocks(page, "hcl")[0])));
    box.install();
    box.install("bao", server.program);
    const [discover, ...rest] = blocks(page, "sh");
    expect((await box.run("sh", ["-ec", discover])).exitCode).toBe(0);
    expect(box.read("catalog.yaml")).toContain("id: prod-db");
    box.write("catalog.yaml", blocks(page, "yaml")[0]);
    const { stdout, stderr, exitCode } = await box.run("sh", ["-ec", rest.join("")]);
    expect(exitCode, stdout + stderr).toBe(0);
    expect(rest.join("")).toContain(/bao token create.*/.exec(stdout)[0]);
    expect(stdout).toMatch(/denied, as it should be\n\[warden:masked PGPASSWORD\]\n$/);
  });
});

const commandsIn = (page) =>
  blocks(read(page), "sh").flatMap((block) => block.split("\n").filter((line) => line.startsWith("warden ")));

test.each(PAGES.filter((page) => commandsIn(page).length > 0))(
  "warden understands each command in %s",
  (page) => expectUnderstood(commandsIn(page)),
);

test.each(Object.values(COMMANDS).flatMap(Object.keys))(
  "`%s --help` has examples that warden understands",
  async (name) => {
    const box = createSandbox();
    const help = async (...words) => (await box.person([...words, "--help"])).stdout;
    const own = await help(name);
    const subcommands =
      own
        .split("\nCommands:\n")[1]
        ?.split("\n\n")[0]
        .match(/(?<=^ {2})[a-z]+/gm) ?? [];
    const helps = [own, ...(await Promise.all(subcommands.map((word) => help(name, word))))];
    const examples = helps.map(
      (text) => text.split("Examples:\n")[1]?.match(/(?<=^ {2}).*warden .*/gm) ?? [],
    );
    expect(examples.filter((lines) => lines.length === 0)).toEqual([]);
    await expectUnderstood(new Set(examples.flat().filter((line) => !line.startsWith("eval"))));
  },
);

test.each(PAGES)("the links and catalogs in %s hold", (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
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
  });
  expect(broken.map(([link]) => link)).toEqual([]);
  for (const catalog of blocks(read(page), "yaml").filter((block) => /^lanes:/m.test(block))) {
    expect(parseCatalog(Buffer.from(catalog), page).lanes).not.toEqual([]);
  }
});
