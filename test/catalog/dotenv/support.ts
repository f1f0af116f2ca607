import { join, resolve } from "node:path";
import { spawn } from "@lydell/node-pty";
import { createSandbox, WARDEN } from "../../support/sandbox.js";

export function projectWith(files, box = createSandbox({ lanes: [] })) {
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  /** The named variables as a command under `warden run` has them. They go to a file, which is not masked. */
  const seen = async (names, flags = [], options = {}) => {
    const file = join(box.temp, "seen");
    const script = `for name in ${names.join(" ")}; do printenv $name || echo unset; done > ${file}`;
    const { exitCode, stderr } = await box.person(
      ["run", ...flags, "--", "sh", "-c", script],
      options,
    );
    if (exitCode !== 0) throw new Error(stderr);
    return box.read(file).split("\n").slice(0, -1);
  };
  return { ...box, seen };
}

export const library = (name) => JSON.stringify(resolve("node_modules", name));

/** Runs warden as a person at a terminal, who gives each answer once its prompt has shown. */
export async function atTerminal(box, args, answers) {
  const terminal = spawn(process.execPath, [WARDEN, ...args], {
    cwd: box.project,
    env: box.env,
    cols: 300,
  });
  const left = [...answers];
  let screen = "";
  let read = 0;
  terminal.onData((data) => {
    screen += data;
    if (!left[0] || !screen.includes(left[0][0], read)) return;
    read = screen.length;
    terminal.write(`${left.shift()[1]}\r`);
  });
  const { exitCode } = await new Promise((done) => terminal.onExit(done));
  return { exitCode, screen };
}
