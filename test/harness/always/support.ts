import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { createSandbox } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";

/** Says which copy it is, whether it is in a session and how often that was routed, and its other arguments. */
const standIn = (copy: string) => `#!/bin/sh
routes=0
while [ "$1" = --settings ]; do routes=$((routes + 1)); shift 2; done
echo "${copy} session=\${WARDEN_SESSION:+yes} routes=$routes args=$*"
[ -z "$THEN" ] || { script=$THEN; unset THEN; eval "$script"; }
`;

export const inSession = (args = "", copy = "first") =>
  `${copy} session=yes routes=1 args=${args}\n`;
export const outside = (args = "", copy = "first") => `${copy} session= routes=0 args=${args}\n`;

/** A machine with `claude`, warden and these shells, and nothing else on its PATH but what a session needs. */
export function createMachine(...shells: string[]) {
  const box = createSandbox();
  box.install();
  box.install("node", process.execPath);
  for (const tool of [...shells, onPath("sh"), onPath("env")])
    box.install(tool.slice(dirname(tool).length + 1), tool);
  const program = (file: string, text: string) => {
    box.write(file, text);
    chmodSync(box.path(file), 0o700);
    return box.path(file);
  };
  /** Returns its folder. */
  const addClaude = (copy: string) => dirname(program(`../${copy}/claude`, standIn(copy)));
  box.env.PATH = `${addClaude("first")}:${join(box.root, "installed")}`;
  const inHome = (name: string) => join(box.home, name);
  const folder = inHome(".local/share/warden-launchers");
  const always = (...flags: string[]) => box.person(["setup", "--always", ...flags]);
  const turnOn = async (...flags: string[]) => {
    const result = await always(...flags);
    expect(result.exitCode, result.stderr).toBe(0);
    return result;
  };
  /** Runs a script with the launchers first on PATH. */
  const typed = (script: string, env = {}) =>
    box.run("/bin/sh", ["-c", `. ${folder}/init.sh; ${script}`], { env, timeout: 30_000 });
  return { ...box, folder, inHome, program, addClaude, always, turnOn, typed };
}

/** Every entry of a home folder but warden's own state, with its mode and content. */
export function snapshot(home: string) {
  const names = readdirSync(home, { recursive: true }).filter(
    (name) => !/^\.local(\/state|$)/.test(name),
  );
  return Object.fromEntries(
    names.map((name) => {
      const path = join(home, name);
      const stats = lstatSync(path);
      if (stats.isSymbolicLink()) return [name, readlinkSync(path)];
      return [name, [stats.mode, stats.isFile() && readFileSync(path, "latin1")]];
    }),
  );
}
