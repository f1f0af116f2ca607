// What a launcher does, with a stand-in for the harness.
import { cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { describeIsolated } from "../../session/support.js";
import { WARDEN } from "../../support/sandbox.js";
import { createMachine, inSession, outside, snapshot } from "./support.js";

const WAY_OUT = /\n {2}WARDEN_OFF=1 claude\n$/;

async function withLaunchers() {
  const box = createMachine();
  await box.turnOn();
  const launcher = join(box.folder, "bin/claude");
  /** As if `setup` had been run by another Node or warden. */
  const setInLauncher = (name: string, path: string) =>
    box.write(
      launcher,
      box.read(launcher).replace(new RegExp(`^${name}=.*`, "m"), `${name}=${path}`),
    );
  return { ...box, launcher, setInLauncher };
}

test("only what calls no model goes without a session, and that needs no Node", async () => {
  const box = await withLaunchers();
  box.setInLauncher("warden_node", "/gone/node");
  rmSync(join(box.root, "installed/node"));
  for (const args of ["--version", "-h", "mcp --help", "auth login", "update", "mcp add x"])
    expect((await box.typed(`claude ${args}`)).stdout).toBe(outside(args));
  const prompts = ["'update the readme'", "'mcp add'", "-p --help", "-p '--help me'", "-p update"];
  for (const args of [...prompts, "-v go", "mcp serve", "plugin eval", ""])
    expect(await box.typed(`claude ${args}`), args).toMatchObject({
      exitCode: 127,
      stdout: "",
      stderr: expect.stringMatching(WAY_OUT),
    });
});

test("the harness's status comes back, with no way out, and the project is unchanged", async () => {
  const box = await withLaunchers();
  const result = await box.typed("claude", { THEN: 'echo "[$WARDEN_WAY_OUT]"; exit 8' });
  expect(result).toMatchObject({ exitCode: 8, stdout: `${inSession()}[]\n` });
  expect(result.stderr).not.toContain("WARDEN_OFF");
  expect(readdirSync(box.project)).toEqual([]);
});

test("a refusal prints the way out, which holds for one start", async () => {
  const box = await withLaunchers();
  const refused = await box.typed("claude --bare made-up-argument");
  expect(refused).toMatchObject({
    exitCode: 8,
    stdout: "",
    stderr: expect.stringMatching(WAY_OUT),
  });
  expect(refused.stderr).not.toContain("made-up-argument");
  const off = await box.typed("WARDEN_OFF=1 claude --bare", { THEN: 'echo "[$WARDEN_OFF]"' });
  expect(off.stdout).toBe(`${outside("--bare")}[]\n`);
  expect(off.stderr).toContain("nothing is masked");
});

test("a warden that is damaged, empty or removed starts nothing", async () => {
  const box = createMachine();
  const copy = join(box.root, "copy");
  for (const part of ["bin", "dist"])
    cpSync(join(dirname(WARDEN), "..", part), join(copy, part), { recursive: true });
  rmSync(join(box.root, "installed/warden"));
  await box.run(process.execPath, [join(copy, "bin/warden.js"), "setup", "--always"]);
  const damages = [
    () => rmSync(join(copy, "dist/main.cjs")),
    () => box.write(join(copy, "bin/warden.js"), ""),
    () => rmSync(copy, { recursive: true }),
  ];
  for (const damage of damages) {
    damage();
    const { failed, stdout, stderr } = await box.typed("claude");
    expect([failed, stdout]).toEqual([true, ""]);
    expect(stderr).toContain("WARDEN_OFF=1 claude");
  }
});

test("another Node version changes nothing, whether or not it has warden", async () => {
  const box = await withLaunchers();
  const PATH = box.addClaude("nvm");
  box.program(join(PATH, "node"), "#!/bin/sh\nexit 1\n");
  const { stdout } = await box.typed("claude", { PATH, THEN: "warden --version" });
  expect(stdout).toMatch(new RegExp(`^${inSession("", "nvm")}\\d+\\.\\d+`));

  box.setInLauncher("warden_node", join(PATH, "node"));
  box.setInLauncher("warden_script", "/gone/warden.js");
  expect((await box.typed("claude")).stdout).toBe(inSession());
  expect((await box.always("--check")).exitCode).toBe(9);
});

test("a shim that looks the name up again finds the harness, and a loop ends", async () => {
  const box = await withLaunchers();
  const shims = box.path("../shims");
  const env = { PATH: `${shims}:${box.env.PATH}` };
  const lookAgain = `PATH=\${PATH%%${shims}:*}\${PATH#*${shims}:} exec claude "$@"`;
  box.program("../shims/claude", `#!/bin/sh\n${lookAgain}\n`);
  expect((await box.typed("claude", env)).stdout).toBe(inSession());
  expect((await box.typed("claude --version", env)).stdout).toBe(outside("--version"));
  box.program("../shims/claude", `#!/bin/sh\nexec ${box.launcher} "$@"\n`);
  expect((await box.typed("claude --version", env)).exitCode).toBe(126);
});

test("a harness that is missing is not found, until it is installed", async () => {
  const box = await withLaunchers();
  expect((await box.typed("gemini")).exitCode).toBe(127);
  box.program("../first/gemini", '#!/bin/sh\necho "$GOOGLE_GEMINI_BASE_URL"\n');
  expect((await box.typed("gemini")).stdout).toContain("127.0.0.1");
});

test("`warden session` starts one session, by the launcher's name or path", async () => {
  const box = await withLaunchers();
  for (const name of ["claude", box.launcher])
    expect((await box.typed(`warden session -- ${name}`)).stdout).toBe(inSession());
});

test("inside a session a launcher joins it, and cannot be turned off or removed", async () => {
  const box = await withLaunchers();
  const THEN = `. "$WARDEN_SESSION_FOLDER/give-back.sh"; . ${box.folder}/init.sh
    WARDEN_OFF=1 THEN='echo "$WARDEN_SESSION"' claude
    echo "$WARDEN_SESSION"
    env -i HOME=$HOME PATH=$PATH warden setup --always --remove; echo $?`;
  const { stdout } = await box.typed("claude", { THEN });
  expect(stdout).toMatch(new RegExp(`^(?:${inSession()}){2}(.+\n)(?:\\1)7\n$`));
  expect((await box.agent(["setup", "--always", "--remove"])).exitCode).toBe(7);
  expect(existsSync(box.launcher)).toBe(true);
});

test("a launcher approves no catalog", async () => {
  const box = await withLaunchers();
  box.setCatalog({
    store: "openbao",
    lanes: [{ id: "api", path: "other/api", env: { API_KEY: "value" } }],
  });
  for (let start = 0; start < 2; start++) {
    const { stdout, stderr } = await box.typed("claude");
    expect(stdout).toBe(inSession());
    expect(stderr).toContain("`warden session`");
  }
});

test("an editor's own copy starts in a session, with only its output on stdout", async () => {
  const box = await withLaunchers();
  const wrapper = join(box.folder, "claude-wrapper");
  const bundled = join(box.addClaude("bundled"), "claude");
  const script = "../extension/resources/claude-code/cli.js";
  box.write(script, "console.log(process.argv[2])");
  const start = async (...args: string[]) => (await box.run(wrapper, args)).stdout;
  expect(await start(bundled, "--verbose")).toBe(inSession("--verbose", "bundled"));
  expect(await start(bundled, "auth", "status")).toBe(outside("auth status", "bundled"));
  expect(await start("--verbose")).toBe(inSession("--verbose"));
  expect(await start("node", box.path(script))).toBe("--settings\n");
});

test("--dry-run and --check change nothing, and --harness chooses", async () => {
  const box = createMachine();
  expect((await box.turnOn("--dry-run")).stdout).toContain("would be added");
  expect((await box.always("--check")).exitCode).toBe(9);
  expect(snapshot(box.home)).toEqual({});
  const launchers = () => readdirSync(join(box.folder, "bin"));
  await box.turnOn("--harness", "claude,copilot");
  await box.turnOn("--remove", "--harness", "copilot");
  await box.turnOn();
  expect(launchers()).toEqual(["claude"]);
  expect((await box.always("--harness", "cursor")).exitCode).toBe(2);
});

test("a plain --check mentions the launchers only once they are installed", async () => {
  const box = createMachine();
  const check = async () => (await box.person(["setup", "--check", "--harness", "claude"])).stderr;
  expect(await check()).not.toContain("launchers");
  await box.turnOn();
  expect(await check()).toContain("the launchers are in place");
  rmSync(join(box.folder, "bin/claude"));
  expect(await check()).toContain("the launchers are out of date");
  await box.turnOn();
  expect(existsSync(join(box.folder, "bin/claude"))).toBe(true);
});

describeIsolated("with --isolate", () => {
  test("the launchers and the editors' settings are read-only", async () => {
    const box = createMachine();
    const settings = box.inHome(".config/Code/User/settings.json");
    box.write(settings, "{}");
    await box.turnOn();
    const files = [
      settings,
      ...["bin/claude", "bin/new", "init.sh"].map((name) => join(box.folder, name)),
    ];
    const script = `for file in ${files.join(" ")} ~/other; do echo >> $file && echo $file; done
      mv ${box.folder} ~/moved && echo moved`;
    const { stdout } = await box.person(["session", "--isolate", "--", "sh", "-c", script], {
      env: { PATH: process.env.PATH },
    });
    expect(stdout).toBe(`${box.inHome("other")}\n`);
  });
});
