import {
  chmodSync,
  cpSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { createSandbox, WARDEN } from "../../support/sandbox.js";

const ALL = ["--harness", "claude,codex,gemini,cursor,copilot,opencode"];
const BLOCK = "<!-- warden:begin";

/** Every file, link and folder with its mode and content, apart from warden's own. */
function snapshot(folder) {
  const names = readdirSync(folder, { recursive: true }).filter(
    (name) => !/^\.(cache|local)/.test(name),
  );
  return Object.fromEntries(
    names.map((name) => {
      const path = join(folder, name);
      const stats = lstatSync(join(folder, name));
      const content = stats.isSymbolicLink()
        ? readlinkSync(path)
        : stats.isFile() && readFileSync(path, "latin1");
      return [name, [stats.mode, content]];
    }),
  );
}

function project(files = {}, catalog = { lanes: [] }) {
  const sandbox = createSandbox(catalog);
  for (const [name, content] of Object.entries(files)) sandbox.write(name, content);
  const setup = (...args) => sandbox.person(["setup", ...args]);
  const withBlock = () =>
    Object.entries(snapshot(sandbox.project)).flatMap(([name, [, text]]) =>
      String(text).includes(BLOCK) ? [name] : [],
    );
  return { ...sandbox, setup, withBlock, state: () => snapshot(sandbox.project) };
}

test("sets up every harness, changes nothing the second time, and removes without a trace", async () => {
  const { setup, state, path } = project({
    "CLAUDE.md": Buffer.from("# R\xe8gles\r\nno final newline", "latin1"),
    ".gemini/.env": "GEMINI_MODEL=flash",
    ".gemini/settings.json": '{\n  // mine\n  "ui": { "theme": "dark" }\n}\n',
  });
  mkdirSync(path(".cursor"));
  chmodSync(path("CLAUDE.md"), 0o666);
  const original = state();
  expect((await setup(...ALL, "--check")).exitCode).toBe(9);
  expect((await setup(...ALL, "--dry-run")).stdout).toMatch(
    /claude +hook +.claude\/settings.json +would be added/,
  );
  expect(state()).toEqual(original);

  const first = await setup(...ALL);
  expect(first).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("trust the hook in /hooks"),
  });
  const installed = state();
  expect(installed[".gemini/.env"][1]).toContain("\nWARDEN_AGENT_ID=gemini");
  expect(
    new Set(JSON.parse((await setup("--json")).stdout).steps.map(({ result }) => result)),
  ).toEqual(new Set(["unchanged"]));
  expect((await setup("--check")).exitCode).toBe(0);
  await setup("--remove", "--dry-run");
  expect(state()).toEqual(installed);

  expect((await setup("--remove")).exitCode).toBe(0);
  expect(state()).toEqual(original);
});

test("--user sets up the home folder, where each harness's variable says", async () => {
  const { person, home, state } = project();
  const options = { env: { CODEX_HOME: join(home, "elsewhere") } };
  const untouched = state();
  await person(["setup", "--user", ...ALL], options);
  expect(
    Object.keys(snapshot(home))
      .filter((name) => name.includes("/"))
      .sort(),
  ).toEqual([
    ".claude/CLAUDE.md",
    ".claude/settings.json",
    ".config/opencode",
    ".config/opencode/plugins",
    ".config/opencode/plugins/warden.js",
    ".copilot/copilot-instructions.md",
    ".copilot/hooks",
    ".copilot/hooks/warden.json",
    ".cursor/hooks.json",
    ".gemini/GEMINI.md",
    ".gemini/settings.json",
    "elsewhere/AGENTS.md",
    "elsewhere/config.toml",
    "elsewhere/hooks.json",
  ]);
  expect(state()).toEqual(untouched);
  expect((await person(["setup", "--user", "--check"], options)).exitCode).toBe(0);
  await person(["setup", "--user", "--remove"], options);
  expect(snapshot(home)).toEqual({});
});

test("detects harnesses from a subfolder, and not from files that it made itself", async () => {
  const { person, setup, path } = project({ ".cursorrules": "", "src/index.ts": "" });
  await person(["setup"], { cwd: path("src") });
  const { steps } = JSON.parse((await setup("--check", "--json")).stdout);
  expect(steps.map(({ harness, result }) => `${harness} ${result}`)).toEqual([
    "cursor current",
    "cursor current",
  ]);
});

test("with no harness in sight or an unknown one, it lists the names", async () => {
  const { setup } = project();
  const listsNames = { exitCode: 2, stderr: expect.stringContaining("claude, codex") };
  expect(await setup()).toMatchObject(listsNames);
  expect(await setup("--harness", "emacs")).toMatchObject(listsNames);
  expect((await setup("--check")).exitCode).toBe(9);
});

test.each([
  ["claude", { "AGENTS.md": "Mine\n" }, "AGENTS.md"],
  ["claude", { "AGENTS.md": "Mine\n", "CLAUDE.md": "@AGENTS.md\n" }, "AGENTS.md"],
  ["claude", { "AGENTS.md": "Mine\n", ".claude/CLAUDE.md": "Mine\n" }, ".claude/CLAUDE.md"],
  ["claude", { "../AGENTS.md": "Mine\n" }, "AGENTS.md"],
  ["codex", { "AGENTS.md": "Mine\n", "AGENTS.override.md": "Mine\n" }, "AGENTS.override.md"],
  [
    "codex",
    { "TEAM.md": "Mine\n", ".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]' },
    "TEAM.md",
  ],
  [
    "gemini",
    { "AGENTS.md": "", ".gemini/settings.json": '{"context":{"fileName":["A.md","AGENTS.md"]}}' },
    "AGENTS.md",
  ],
  ["gemini", { ".env": "GEMINI_MODEL=flash\n" }, "GEMINI.md"],
  ["copilot", { "CLAUDE.md": "Mine\n" }, "CLAUDE.md"],
])("%s with %j hides nothing", async (name, files, target) => {
  const { setup, withBlock, path } = project(files);
  await setup("--harness", name);
  expect(withBlock()).toEqual([target]);
  expect(existsSync(path(".gemini/.env"))).toBe(false);
});

test.each([{ "AGENTS.md": "Mine\n" }, {}])(
  "a CLAUDE.md that links to AGENTS.md is one file: %j",
  async (files) => {
    const { setup, state, path, read } = project(files);
    symlinkSync("AGENTS.md", path("CLAUDE.md"));
    const original = state();
    await setup("--harness", "claude", "--harness", "codex");
    expect(readlinkSync(path("CLAUDE.md"))).toBe("AGENTS.md");
    expect(read("AGENTS.md").split(BLOCK)).toHaveLength(2);
    await setup("--remove", "--harness", "claude");
    expect(read("AGENTS.md")).toContain(BLOCK);
    await setup("--remove", "--harness", "codex");
    expect(state()).toEqual(original);
  },
);

describe("fails closed", () => {
  test("on an edited block, whether installing, checking or removing", async () => {
    const { setup, state, write, read } = project();
    await setup("--harness", "claude,gemini");
    write("GEMINI.md", read("GEMINI.md").replace("Prefer this.", ""));
    const before = state();
    const stderr = expect.stringMatching(/GEMINI.md has been edited/);
    expect(await setup(...ALL)).toMatchObject({ exitCode: 8, stderr });
    expect(await setup("--remove")).toMatchObject({ exitCode: 8, stderr });
    expect(await setup("--check")).toMatchObject({ exitCode: 9, stderr });
    expect(state()).toEqual(before);
  });

  test.each([
    [/hooks.json:2: invalid JSON/, ({ write }) => write(".cursor/hooks.json", '{\n"hooks": oops}')],
    [/"hooks" twice/, ({ write }) => write(".cursor/hooks.json", '{"hooks": {}, "hooks": {}}')],
    [/hooks in .* is not an object/, ({ write }) => write(".cursor/hooks.json", '{"hooks": []}')],
    [/config.toml:1: invalid TOML/, ({ write }) => write(".codex/config.toml", "[oops")],
    [/not UTF-8/, ({ write }) => write("GEMINI.md", Buffer.from("\uFEFFMine", "utf16le"))],
    [
      /plugin that warden did not write/,
      ({ write }) =>
        ["AGENTS.md", ".opencode/plugins/warden.js"].forEach((file) => write(file, "Mine")),
    ],
    [/not a file/, ({ path }) => mkdirSync(path("GEMINI.md"))],
    [/links out of the project/, ({ path }) => symlinkSync("../home/.profile", path("GEMINI.md"))],
    [/hard links/, ({ path }) => linkSync(path("CLAUDE.md"), path("AGENTS.md"))],
    [/hide CLAUDE.md from OpenCode/, ({ write }) => write("opencode.json", "{}")],
  ])("with %s", async (cause, prepare) => {
    const sandbox = project({ "CLAUDE.md": "Mine\n" });
    prepare(sandbox);
    const before = [sandbox.state(), snapshot(sandbox.home)];
    expect(await sandbox.setup(...ALL)).toMatchObject({
      exitCode: 8,
      stderr: expect.stringMatching(cause),
    });
    expect([sandbox.state(), snapshot(sandbox.home)]).toEqual(before);
  });
});

test("--check finds a hook that was altered or switched off, and setup repairs the first", async () => {
  const { setup, write, read } = project();
  const file = ".claude/settings.json";
  await setup("--harness", "claude");
  const intact = read(file);
  write(file, intact.replace("Bash|", ""));
  expect(await setup("--check")).toMatchObject({
    exitCode: 9,
    stdout: expect.stringContaining("altered"),
  });
  await setup();
  expect(JSON.parse(read(file))).toEqual(JSON.parse(intact));
  write(file, intact.replace("{", '{"disableAllHooks": true,'));
  expect(await setup("--check")).toMatchObject({
    exitCode: 9,
    stderr: expect.stringContaining("disableAllHooks"),
  });
});

const LATER_ENTRIES =
  /,\s*"(UserPromptSubmit|PostToolUse\w*|SessionStart|BeforeAgent|userPromptSubmitted)": \[([^[\]]|\[[^\]]*\])*\]/g;

test("released entries, with fewer tools and no prompt event, are upgraded in place, or removed exactly", async () => {
  const { setup, write, read, state } = project({ ".codex/hooks.json": '{ "hooks": {} }\n' });
  const original = state();
  const installOld = async () => {
    await setup(...ALL);
    const current = state();
    for (const file of [
      ".claude/settings.json",
      ".codex/hooks.json",
      ".gemini/settings.json",
      ".github/hooks/warden.json",
    ])
      write(
        file,
        read(file)
          .replace(/\|(Edit|apply_patch|replace|edit)[\w|.*]*/, "")
          .replace(LATER_ENTRIES, ""),
      );
    const plugin = ".opencode/plugins/warden.js";
    write(plugin, read(plugin).replace(/.*"chat.message".*\n/, ""));
    write(
      ".cursor/hooks.json",
      read(".cursor/hooks.json").replace(/,\s*"(\w+ToolUse|beforeSubmitPrompt)": \[[^\]]*\]/g, ""),
    );
    return current;
  };
  const current = await installOld();
  expect((await setup(...ALL)).stdout.match(/hook .* upgraded/g)).toHaveLength(6);
  expect(state()).toEqual(current);
  await installOld();
  await setup("--remove");
  expect(state()).toEqual(original);
});

test("for a server, it says to start the harness in a session, and writes no token", async () => {
  const { person, state } = project({}, { store: "openbao", lanes: [] });
  const mine = { BAO_TOKEN: "demo-persons-token" };
  const result = await person(["setup", "--harness", "claude"], { env: mine });
  expect(result.stderr).toMatch(
    /switches the store's boundary off.*\n {2}warden session -- claude\n/,
  );
  expect(JSON.stringify([state(), result.stdout, result.stderr])).not.toContain(mine.BAO_TOKEN);
});

describe("the hook's command resolves", () => {
  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "bao unwrap" } });
  const FILES = {
    claude: ".claude/settings.json",
    codex: ".codex/hooks.json",
    copilot: ".github/hooks/warden.json",
  };
  const commandOf = (text) =>
    JSON.parse(/"(?:command|bash)": ("[^\n]* hook [^\n]*"),/.exec(text)[1]);

  function installIn(folder) {
    const own = join(folder, "node_modules/warden-cli");
    for (const name of ["bin", "dist"])
      cpSync(resolve(dirname(WARDEN), "..", name), join(own, name), { recursive: true });
    mkdirSync(join(folder, "node_modules/.bin"));
    symlinkSync("../warden-cli/bin/warden.js", join(folder, "node_modules/.bin/warden"));
    return join(own, "bin/warden.js");
  }

  test("in the project, from wherever the harness starts it, and passes before `npm ci`", async () => {
    const { setup, run, read, path, project: root, home } = project({ "src/index.ts": "" });
    installIn(root);
    await setup(...ALL);
    const from = {
      claude: { cwd: home, env: { CLAUDE_PROJECT_DIR: root } },
      codex: { cwd: path("src") },
    };
    for (const [name, file] of Object.entries(FILES)) {
      expect(read(file)).not.toContain(root);
      expect(
        (await run("sh", ["-c", commandOf(read(file))], { input, ...from[name] })).stdout,
      ).toContain("deny");
    }
    const inClone = await run("sh", ["-c", commandOf(read(FILES.copilot))], { cwd: home });
    expect(inClone).toMatchObject({ exitCode: 0, stdout: "{}\n" });
  });

  test("from the top of the repository for Copilot, which looks nowhere else", async () => {
    const { person, run, read, path } = project({
      ".git/HEAD": "",
      "apps/web/catalog.yaml": "version: 1",
    });
    const cwd = path("apps/web");
    installIn(cwd);
    await person(["setup", "--harness", "copilot"], { cwd });
    const command = commandOf(read(".github/hooks/warden-apps-web.json"));
    expect((await run("sh", ["-c", command], { input })).stdout).toContain("deny");
    await person(["setup", "--remove"], { cwd });
    expect(existsSync(path(".github"))).toBe(false);
  });

  test("on PATH, or else by its full path", async () => {
    const { run, read, root, env } = project();
    const script = installIn(join(root, "it's global"));
    const setUp = async (options) => {
      await run(process.execPath, [script, "setup", "--harness", "claude"], options);
      return commandOf(read(FILES.claude));
    };
    expect((await run("sh", ["-c", await setUp({})], { input })).stdout).toContain("deny");
    symlinkSync(script, join(root, "warden"));
    expect(await setUp({ env: { PATH: `${root}:${env.PATH}` } })).toBe("warden hook claude");
    expect(JSON.parse(read(FILES.claude)).hooks.PreToolUse).toHaveLength(1);

    const forUser = [script, "setup", "--user", "--harness", "claude"];
    await run(process.execPath, forUser, { env: { PATH: `${root}:${env.PATH}` } });
    const command = commandOf(read("../home/.claude/settings.json"));
    const inApp = await run("/bin/sh", ["-c", command], { input, env: { PATH: "/nonexistent" } });
    expect(inApp.stdout).toContain("deny");
  });

  test("or setup refuses, when npx has only borrowed warden", async () => {
    const { run, root } = project();
    const result = await run(process.execPath, [installIn(join(root, "_npx/1")), "setup", ...ALL]);
    expect(result).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("npm install --global"),
    });
  });
});
