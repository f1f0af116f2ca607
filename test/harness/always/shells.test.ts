// The launchers in real shells, with a stand-in for the harness.
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findOrInstall } from "../../support/tools.js";
import { createMachine, inSession, outside, snapshot } from "./support.js";

const [bash, zsh, fish] = ["bash", "zsh", "fish"].map((name) => findOrInstall([name], name));
if (process.env.CI && !(bash && zsh && fish))
  throw new Error("these tests need bash, zsh and fish");

const exportFirst = (folder: string) => `export PATH=${folder}:$PATH`;
const SHELLS = [
  { name: "bash", shell: bash, rc: ".bashrc", first: exportFirst },
  { name: "zsh", shell: zsh, rc: ".zshrc", first: exportFirst },
  {
    name: "fish",
    shell: fish,
    rc: ".config/fish/config.fish",
    first: (folder: string) => `set -gx PATH ${folder} $PATH`,
  },
];

/** `WARDEN_OFF` shows that the launcher ran, in a tenth of a session's time. */
const OFF = { WARDEN_OFF: "1" };
const launches = ({ stderr }) => stderr.match(/WARDEN_OFF is set/g)?.length ?? 0;

for (const { name, shell, rc, first } of SHELLS)
  describe.skipIf(!shell)(name, () => {
    /** Types each line at a prompt. */
    const atPrompt = (box, lines: string[], env = {}) =>
      name === "fish"
        ? box.run(shell, ["-ic", lines.join("\n")], { env })
        : box.run(shell, ["-i"], { input: `${lines.join("\n")}\n`, env, detached: true });

    test("a login shell starts a session, and --remove leaves the home as it was", async () => {
      const box = createMachine(shell);
      box.write(box.inHome(rc), Buffer.from("# caf\xe9, and no last newline", "latin1"));
      const before = snapshot(box.home);
      await box.turnOn();
      const installed = snapshot(box.home);
      await box.turnOn();
      expect(snapshot(box.home)).toEqual(installed);
      await box.turnOn("--remove");
      expect(snapshot(box.home)).toEqual(before);
      // The system's profile may set PATH anew.
      const login = async () =>
        (await box.run(shell, ["-lc", `${first(box.path("../first"))}; claude -p 'a b'`])).stdout;
      expect(await login()).toBe(outside("-p a b"));
      await box.turnOn();
      expect(await login()).toBe(inSession("-p a b"));
    });

    test("the launcher stays first, whatever is put before it and whenever", async () => {
      const box = createMachine(shell);
      box.write(box.inHome(rc), "");
      await box.turnOn();
      const atStart = `${first(box.addClaude("installer"))}\nalias claude='claude --mine'\n`;
      box.write(box.inHome(rc), box.read(box.inHome(rc)) + atStart);
      const lines = [
        "claude",
        "env claude",
        `${first(box.addClaude("nvm"))}; claude`,
        "sh -c claude",
      ];
      const result = await atPrompt(box, lines, OFF);
      expect(result.stdout).toBe(
        outside("--mine", "installer") +
          outside("", "installer") +
          outside("--mine", "nvm") +
          outside("", "nvm"),
      );
      expect(launches(result)).toBe(4);
    });

    test("a function of your own stays, and an alias by path is named", async () => {
      const box = createMachine(shell);
      const own =
        name === "fish"
          ? "function claude; command claude --mine; end"
          : "claude() { command claude --mine; }";
      box.write(box.inHome(rc), `${own}\nalias codex='KEY=made-up /opt/codex'\n`);
      const { stderr } = await box.turnOn();
      expect(stderr).toContain(`the alias at ${box.inHome(rc)}:2 goes past the launcher`);
      const result = await atPrompt(box, ["claude", "true"], OFF);
      expect(result.stdout).toBe(outside("--mine"));
      expect(launches(result)).toBe(1);
      if (name !== "fish") expect(result.stderr.match(/your alias codex/g)).toHaveLength(1);
      expect(stderr + result.stderr).not.toContain("made-up");
    });
  });

test.skipIf(!zsh)("a ZDOTDIR that only ~/.zshenv knows is followed", async () => {
  const box = createMachine(zsh);
  box.write(box.inHome(".zshenv"), "export ZDOTDIR=$HOME/dots\n");
  box.write(box.inHome("dots/.zshenv"), `${exportFirst(box.addClaude("nvm"))}\n`);
  const before = snapshot(box.home);
  await box.turnOn();
  expect(launches(await box.run(zsh, ["-c", "claude; zsh -c claude"], { env: OFF }))).toBe(2);
  // Removal goes by its record, since zsh can no longer say.
  await box.person(["setup", "--always", "--remove"], { env: { PATH: "/nowhere" } });
  expect(snapshot(box.home)).toEqual(before);
});

test("a link stays a link, no new file hides ~/.profile, and a plain sh can read that", async () => {
  const box = createMachine(bash);
  box.write(box.inHome("dotfiles/bashrc"), "");
  symlinkSync("dotfiles/bashrc", box.inHome(".bashrc"));
  box.write(box.inHome(".profile"), `${exportFirst(box.env.PATH)}\n`);
  const before = snapshot(box.home);
  await box.turnOn();
  expect(snapshot(box.home)[".bashrc"]).toBe("dotfiles/bashrc");
  expect(box.read(box.inHome("dotfiles/bashrc"))).toContain("init.sh");
  expect(existsSync(box.inHome(".bash_profile"))).toBe(false);
  const result = await box.run("/bin/sh", ["-ec", ". ~/.profile; claude"], { env: OFF });
  expect([result.exitCode, launches(result)]).toEqual([0, 1]);
  await box.turnOn("--remove");
  expect(snapshot(box.home)).toEqual(before);
});

test("a read-only file is left to the person, with the line that satisfies --check", async () => {
  const box = createMachine(bash);
  const rc = box.inHome(".bashrc");
  box.write(rc, "# managed\n");
  chmodSync(rc, 0o444);
  const { exitCode, stdout, stderr } = await box.always();
  expect(exitCode).toBe(9);
  expect(stdout).toMatch(/\.bashrc +left to you/);
  expect(box.read(rc)).toBe("# managed\n");
  expect((await box.always("--check")).exitCode).toBe(9);
  chmodSync(rc, 0o644);
  box.write(rc, `${/^ {2}(test .*)/m.exec(stderr)[1]}\n`);
  chmodSync(rc, 0o444);
  expect((await box.always("--check")).exitCode).toBe(0);
});
