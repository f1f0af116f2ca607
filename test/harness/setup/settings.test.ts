import { existsSync } from "node:fs";
import fc from "fast-check";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { claudeSetup } from "../../../src/harness/claude/setup.js";
import { installHarness, uninstall } from "../../../src/harness/setup/install.js";
import { openTarget } from "../../../src/harness/setup/target.js";
import { findFolders } from "../../../src/os/folders.js";
import { createSandbox } from "../../support/sandbox.js";

function settingsOf(name, file) {
  const sandbox = createSandbox();
  const { env, project: cwd } = sandbox;
  const open = () => openTarget({ env, cwd, folders: findFolders(env) }, false);
  const harnessIn = (target) => target.installers.find((each) => each.name === name);
  const change = async (work) => {
    const target = await open();
    work(target);
    target.changes.commit();
    return existsSync(sandbox.path(file)) ? sandbox.read(file) : undefined;
  };
  return {
    write: (text) => sandbox.write(file, text),
    install: () =>
      change((target) => installHarness(harnessIn(target), target, `warden hook ${name}`)),
    remove: () => change((target) => uninstall([harnessIn(target)], target)),
    /** Installs and removes without touching the disk. */
    async rehearse() {
      const target = await open();
      installHarness(harnessIn(target), target, `warden hook ${name}`);
      const installed = target.text(sandbox.path(file));
      uninstall([harnessIn(target)], target);
      return [installed, target.text(sandbox.path(file))];
    },
  };
}

const { PreToolUse: ENTRY, UserPromptSubmit: PROMPT_ENTRY } =
  claudeSetup.hook.entries("warden hook claude");
const MINE = '{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "./lint.sh" }] }';

function readJson(text) {
  const errors = [];
  const data = parseJson(text.replace(/^\uFEFF/, ""), errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return data;
}

test.each([
  "",
  "\n",
  "{}",
  "{ }\n",
  '{"model":"opus"}',
  '\uFEFF{\r\n\t"model": "opus"\r\n}\r\n',
  '{\n    "hooks": {},\n    "env": {}\n}\n',
  '{\n  "hooks": {\n    "PreToolUse": []\n  }\n}\n',
  `// mine\n{\n  "hooks": {\n    "PreToolUse": [\n      ${MINE} // lint\n    ],\n  }, /* end */\n}`,
  "{\n  // nothing yet\n}\n",
  '{ "env": { "WARDEN_AGENT_ID": "claude" } }',
])("settings %j are merged once and restored exactly", async (original) => {
  const settings = settingsOf("claude", ".claude/settings.json");
  settings.write(original);
  const installed = await settings.install();
  expect(readJson(installed).hooks.PreToolUse.at(-1)).toEqual(ENTRY);
  expect(readJson(installed).env.WARDEN_AGENT_ID).toBe("claude");
  expect(await settings.install()).toBe(installed);
  expect(await settings.remove()).toBe(original);
});

test("any spacing, comments and trailing commas are kept", async () => {
  const settings = settingsOf("claude", ".claude/settings.json");
  const gap = fc.constantFrom(
    "",
    " ",
    "\n",
    "\r\n  ",
    "\n\n\t",
    " /* a, b */ ",
    " // c }\n",
    "\n  // d\n  ",
  );
  const container = (open, close, members) =>
    fc
      .tuple(
        fc.tuple(...members),
        fc.array(gap, { minLength: 9, maxLength: 9 }),
        fc.nat(members.length),
        fc.boolean(),
      )
      .map(([all, gaps, count, trailing]) => {
        const items = all.slice(0, count).map((item) => gaps.pop() + item + gaps.pop());
        return open + items.join(",") + (trailing && count > 0 ? "," : "") + gaps.pop() + close;
      });
  const keyed = (key, value) => value.map((text) => `"${key}": ${text}`);
  const hooks = container("{", "}", [
    keyed("PreToolUse", container("[", "]", [fc.constant(MINE)])),
  ]);
  const env = container("{", "}", [fc.constant('"A": "b"')]);
  await fc.assert(
    fc.asyncProperty(
      container("{", "}", [fc.constant('"model": 1'), keyed("hooks", hooks), keyed("env", env)]),
      async (original) => {
        settings.write(original);
        const [installed, restored] = await settings.rehearse();
        const before = readJson(original);
        expect(readJson(installed)).toEqual({
          ...before,
          hooks: {
            PreToolUse: [...(before.hooks?.PreToolUse ?? []), ENTRY],
            UserPromptSubmit: [PROMPT_ENTRY],
            PostToolUse: [expect.anything()],
            PostToolUseFailure: [expect.anything()],
            SessionStart: [expect.anything()],
          },
          env: { ...before.env, WARDEN_AGENT_ID: "claude" },
        });
        expect(restored).toBe(original);
      },
    ),
    { seed: 7, numRuns: 400 },
  );
});

test("a comment stays beside its entry, and the file's indentation is followed", async () => {
  const settings = settingsOf("cursor", ".cursor/hooks.json");
  settings.write('{\n\t"version": 1 // required\n}\n');
  expect(await settings.install()).toMatch(
    /^\{\n\t"version": 1, \/\/ required\n\t"hooks": \{\n\t\t"beforeShellExecution": \[\n/,
  );
  expect(await settings.remove()).toBe('{\n\t"version": 1 // required\n}\n');
});

test("removal keeps what the user has added since, even within warden's group", async () => {
  const settings = settingsOf("claude", ".claude/settings.json");
  const data = JSON.parse(await settings.install());
  const mine = { type: "command", command: "./lint.sh" };
  data.hooks.PreToolUse[0].hooks.push(mine);
  settings.write(JSON.stringify({ ...data, env: { ...data.env, A: "b" }, model: "opus" }, null, 4));
  const left = {
    hooks: { PreToolUse: [{ ...ENTRY, hooks: [mine] }] },
    env: { A: "b" },
    model: "opus",
  };
  expect(await settings.remove()).toBe(JSON.stringify(left, null, 4));
});

test.each([
  "",
  'model = "o3" # mine',
  '\uFEFFmodel = "o3"\r\n\r\n[tui]\r\nnotifications = true\r\n',
  '[shell_environment_policy] # mine\ninherit = "core"\n\n[tui]\n',
  "[shell_environment_policy]",
  '[shell_environment_policy]\nset = { A = "b" }\n',
  "[shell_environment_policy]\nset = {}\n",
  '[shell_environment_policy]\nset.A = "b"\n',
  '[shell_environment_policy.set]\nA = "b"\n',
  '[ "shell_environment_policy" . set ]\n',
  'shell_environment_policy.set.A = "b"\n',
  'shell_environment_policy = { inherit = "all" }\n',
  '# [shell_environment_policy.set]\n[other]\nset = { A = "b" }\nnote = """\n[shell_environment_policy]\n"""\n',
])("Codex's config %j gets the variable and is restored exactly", async (original) => {
  const config = settingsOf("codex", ".codex/config.toml");
  config.write(original);
  const installed = await config.install();
  expect(
    parseToml(installed.replace(/^\uFEFF/, "")).shell_environment_policy.set.WARDEN_AGENT_ID,
  ).toBe("codex");
  expect(await config.install()).toBe(installed);
  expect(await config.remove()).toBe(original);
});

test("an agent id that the user chose is kept", async () => {
  const config = settingsOf("codex", ".codex/config.toml");
  const original = '[shell_environment_policy.set]\nWARDEN_AGENT_ID = "release-bot"\n';
  config.write(original);
  expect([await config.install(), await config.remove()]).toEqual([original, original]);
});
