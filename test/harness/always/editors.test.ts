// Editors' settings. No editor is run.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { createMachine, inSession, snapshot } from "./support.js";

const WRAPPER = "claudeCode.claudeProcessWrapper";
const VS_CODE = ".config/Code/User/settings.json";
const ZED = ".config/zed/settings.json";
const JETBRAINS = ".jetbrains/acp.json";

function withFiles(files: Record<string, string>) {
  const box = createMachine();
  for (const [name, text] of Object.entries(files)) box.write(box.inHome(name), text);
  return { ...box, settings: (name: string) => parse(box.read(box.inHome(name))) };
}

test("VS Code, its forks, profiles and servers get the wrapper, and lose it byte for byte", async () => {
  const profile = ".config/Code/User/profiles/7a1/settings.json";
  const box = withFiles({
    [VS_CODE]: '{\r\n\t// mine\r\n\t"editor.tabSize": 2, /* two */\r\n}',
    [profile]: "{}",
    ".vscode/extensions/openai.chatgpt-1.0.0/package.json": "{}",
    "Library/Application Support/Cursor/User/keybindings.json": "[]",
    ".vscode-server/cli": "",
  });
  box.program("../first/codex", "#!/bin/sh\n");
  const before = snapshot(box.home);
  await box.turnOn();
  const claude = { [WRAPPER]: join(box.folder, "claude-wrapper") };
  const both = { ...claude, "chatgpt.cliExecutable": join(box.folder, "bin/codex") };
  expect(box.settings(VS_CODE)).toEqual({ "editor.tabSize": 2, ...both });
  expect(box.read(box.inHome(VS_CODE))).toMatch(/\/\/ mine[^]*\/\* two \*\//);
  expect(box.settings(profile)).toEqual(both);
  expect(box.settings("Library/Application Support/Cursor/User/settings.json")).toEqual(claude);
  expect(box.settings(".vscode-server/data/Machine/settings.json")).toEqual(claude);
  await box.turnOn("--check");
  await box.turnOn("--remove");
  expect(snapshot(box.home)).toEqual(before);
});

test("ACP agents get a launcher, keep their own program, and the rest are named", async () => {
  const box = withFiles({
    [ZED]: `// Zed
{
  "agent_servers": {
    "claude-acp": { "type": "registry" },
    "codex-acp": { "type": "registry", "env": {} },
    "gemini": { "type": "registry" },
  },
}
`,
  });
  const own = join(box.addClaude("own"), "claude");
  const agents = {
    Mine: { command: own, args: ["--acp"], env: { A: "1" } },
    Adapter: { command: "npx", args: ["@agentclientprotocol/claude-agent-acp"] },
  };
  box.write(box.inHome(JETBRAINS), JSON.stringify({ agent_servers: agents }, null, 4));
  const before = snapshot(box.home);
  const { stderr } = await box.turnOn();
  const env = { CLAUDE_CODE_EXECUTABLE: join(box.folder, "bin/claude") };
  expect(box.settings(ZED).agent_servers).toEqual({
    "claude-acp": { type: "registry", env },
    "codex-acp": { type: "registry", env: {} },
    gemini: { type: "registry" },
  });
  expect(stderr).toMatch(/CODEX_PATH in .* is not set.*Install codex/);
  expect(stderr).toMatch(/agent_servers.gemini in .* starts no session/);
  const { Mine, Adapter } = box.settings(JETBRAINS).agent_servers;
  expect(Adapter).toEqual({ ...agents.Adapter, env });
  expect((await box.run(Mine.command, Mine.args, { env: Mine.env })).stdout).toBe(
    inSession("--acp", "own"),
  );
  await box.turnOn("--check");
  await box.turnOn("--remove");
  expect(snapshot(box.home)).toEqual(before);
});

test("a wrapper of the person's own stays, and is named but not quoted", async () => {
  const text = JSON.stringify({ [WRAPPER]: "/opt/made-up-wrapper" });
  const box = withFiles({ [VS_CODE]: text });
  const { stderr } = await box.turnOn();
  expect(stderr).toContain(`${WRAPPER} in ${box.inHome(VS_CODE)} is your own, and stays`);
  expect(stderr).not.toContain("made-up");
  await box.turnOn("--remove");
  expect(box.read(box.inHome(VS_CODE))).toBe(text);
});

test("settings that are broken or read-only stay, and stop nothing else", async () => {
  const cursor = ".config/Cursor/User/settings.json";
  const box = withFiles({ [VS_CODE]: "{ broken", [cursor]: "{}" });
  chmodSync(box.inHome(cursor), 0o444);
  const { exitCode, stdout } = await box.always();
  expect([exitCode, stdout.match(/left to you/g).length]).toEqual([9, 2]);
  expect([VS_CODE, cursor].map((name) => box.read(box.inHome(name)))).toEqual(["{ broken", "{}"]);
  expect(existsSync(join(box.folder, "bin/claude"))).toBe(true);
  await box.turnOn("--remove");
});

test("no launcher is removed while an editor still needs it", async () => {
  const box = withFiles({ [VS_CODE]: "{}" });
  await box.turnOn();
  chmodSync(box.inHome(VS_CODE), 0o444);
  const before = snapshot(box.home);
  expect((await box.always("--remove")).exitCode).toBe(8);
  expect(snapshot(box.home)).toEqual(before);
});
