import pty from "@lydell/node-pty";
import { describe, expect, onTestFinished, test } from "vitest";
import { createSandbox } from "../support/sandbox.js";
import { firstLine } from "../child/support.js";
import { describeIsolated } from "./support.js";

/** A full-screen program. `z` stops only itself, and `c` leaves raw mode, so that the terminal sends signals. */
const SCREEN = `
const say = (text) => console.log("<" + text + ">");
process.stdin.setRawMode(true).on("data", (key) => {
  if (key == "z") process.kill(process.pid, "SIGSTOP");
  if (key == "c") (process.stdin.setRawMode(false), say("cooked"));
  if (key == "q\\n") process.exit(5);
});
let [interrupts, resumes] = [0, 0];
process.on("SIGINT", () => say("interrupt " + ++interrupts)).on("SIGCONT", () => say("resumed " + ++resumes));
process.stdout.on("resize", () => say(process.stdout.columns));
say(process.stdout.columns);`;

function inShell(box) {
  box.install();
  const terminal = pty.spawn("bash", ["--norc", "-i"], {
    cwd: box.project,
    env: box.env,
    cols: 91,
    rows: 33,
  });
  onTestFinished(() => terminal.kill("SIGKILL"));
  let screen = "";
  terminal.onData((text) => (screen += text));
  const type = async (keys: string, shown: string) => {
    const from = screen.length;
    terminal.write(keys);
    await expect.poll(() => screen.slice(from), { timeout: 20_000 }).toContain(shown);
  };
  return { terminal, type, screen: () => screen };
}

function testTerminal(...flags: string[]) {
  const session = ["warden session", ...flags, "--"].join(" ");

  test("resize, Ctrl-C, Ctrl-Z and the status pass as if warden were not there", async () => {
    const box = createSandbox({ lanes: [] });
    box.write("screen.js", SCREEN);
    const { terminal, type, screen } = inShell(box);
    await type(`${session} node screen.js\r`, "<91>");
    terminal.resize(120, 40);
    await type("", "<120>");
    await type("z", "Stopped");
    await type("fg\r", "<resumed");
    await type("c\r", "");
    await type("\x03", "<interrupt 1>");
    await type("\x1a", "Stopped");
    await type("fg\r", "<resumed");
    await type("q\r", "");
    await type('echo "status $?"\r', "status 5");
    expect(screen()).not.toContain("<interrupt 2>");
  });

  test("Ctrl-C also ends the shell's loop", async () => {
    const { type, screen } = inShell(createSandbox());
    await type(`for n in 1 2; do ${session} sh -c 'echo "<$0>"; exec sleep 60' $n; done\r`, "<1>");
    await type("\x03", "^C");
    await type('echo "status $?"\r', "status 130");
    expect(screen()).not.toContain("<2>");
  });

  test.each(["SIGTERM", "SIGINT", "SIGUSR1"])(
    "%s to warden alone reaches the command",
    async (signal) => {
      const script = `trap 'exit 3' ${signal.slice(3)}; echo ready; while :; do sleep 0.1; done`;
      const parent = createSandbox({ lanes: [] }).person([
        "session",
        ...flags,
        "--",
        "sh",
        "-c",
        script,
      ]);
      await firstLine(parent);
      parent.kill(signal);
      expect(await parent).toMatchObject({
        exitCode: 3,
        stderr: expect.not.stringContaining("Debugger"),
      });
    },
  );
}

describe("in a session", () => testTerminal());
describeIsolated("in an isolated session", () => testTerminal("--isolate"));

test("on a terminal, a person is asked about an edit", async () => {
  const box = createSandbox({ lanes: [] });
  await box.person(["session"]);
  box.setCatalog({ lanes: [{ id: "api", path: "api", env: { KEY: "key" } }] });
  const { type, screen } = inShell(box);
  await type("warden session -- sh -c 'read line; warden list'\r", "Approve these edits? [y/N]");
  await type("y\r", "is filtered only");
  await type('go\recho "status $?"\r', "status 0");
  expect(screen()).toContain("PROVIDES");
});
