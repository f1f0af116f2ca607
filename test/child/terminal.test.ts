import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import pty from "@lydell/node-pty";
import { expect, onTestFinished, test } from "vitest";
import { WARDEN } from "../support/sandbox.js";
import { MASKED, withLane } from "./support.js";

/** Runs a line of shell on a terminal, with `w` for `warden access demo --exec --`. */
async function onTerminal(line: string, { withoutPackage = false } = {}) {
  const sandbox = await withLane();
  const copy = (name: string) =>
    cpSync(join(dirname(WARDEN), "..", name), join(sandbox.root, name), { recursive: true });
  if (withoutPackage) ["bin", "dist"].forEach(copy);
  const warden = withoutPackage ? join(sandbox.root, "bin/warden.js") : WARDEN;
  const script = `w() { node ${warden} access demo --exec -- "$@"; }; ${line}; echo "status $?"; sleep 100`;
  const terminal = pty.spawn("bash", ["--norc", "-c", script], {
    cwd: sandbox.project,
    env: sandbox.env,
    cols: 91,
    rows: 33,
  });
  onTestFinished(() => terminal.kill("SIGKILL"));
  let screen = "";
  terminal.onData((text) => (screen += text));
  const shows = (text: string) => expect.poll(() => screen, { timeout: 30_000 }).toContain(text);
  return { ...sandbox, terminal, shows, screen: () => screen };
}

test("the child has a terminal of the same size, follows a resize, and is masked even on /dev/tty", async () => {
  const { terminal, shows, screen, value } = await onTerminal(
    `w bash -c 'test -t 0 -a -t 1 -a -t 2 && echo "$S" >/dev/tty; trap "stty size; exit 3" WINCH; stty size; while :; do sleep 0.1; done'`,
  );
  await shows(`${MASKED}\r\n33 91\r\n`);
  terminal.resize(120, 40);
  await shows("40 120\r\n");
  await shows("status 3");
  expect(screen()).not.toContain(value);
});

test("a job that a shell leaves in the background lives on, masked", async () => {
  const { shows, write } = await onTerminal(
    `w sh -c '(until [ -e go ]; do sleep 0.1; done; echo "late $S") &'`,
  );
  await shows("status 0");
  write("go", "");
  await shows(`late ${MASKED}\r\n`);
});

test("typing echoes, a large paste arrives whole, and the terminal is left as it was", async () => {
  const { terminal, shows } = await onTerminal(
    `before=$(stty -g); w bash -c 'read -rp "name: " name; echo "[$name]"; wc -c'; test "$before" = "$(stty -g)"`,
  );
  await shows("name: ");
  terminal.write("dem");
  await shows("name: dem");
  terminal.write("o\r");
  await shows("[demo]");
  terminal.write(`${"x".repeat(99)}\r`.repeat(300) + "\x04");
  await shows("30000\r\nstatus 0");
});

test.each(["", "</dev/null", "| cat"])("Ctrl-C arrives once %s", async (redirection) => {
  const script = `let n = 0; const wait = setTimeout(() => {}, 1e5);
    process.on("SIGINT", () => { n++; clearTimeout(wait); setTimeout(() => console.error("got", n + "."), 700); }); console.error("ready")`;
  const { terminal, shows, screen } = await onTerminal(
    `trap : INT; w node -e '${script}' ${redirection}`,
  );
  await shows("ready");
  terminal.write("\x03");
  await shows("status");
  expect(screen()).toContain("got 1.");
});

test("the end of long output is not lost", async () => {
  const { shows, screen } = await onTerminal("w seq 60000");
  await shows("status 0");
  expect(screen().split("\r\n")).toHaveLength(60_002);
});

test("redirected streams stay redirected, while stdout is still a terminal", async () => {
  const { shows, read } = await onTerminal(
    `echo piped | w sh -c 'cat; test -t 1 && echo "tty $S"; echo "$S" >&2' 2>log`,
  );
  await shows(`piped\r\ntty ${MASKED}\r\nstatus 0`);
  expect(read("log")).toMatch(/^\[warden:masked S\]\n/);
});

test("a missing program is 127", async () => {
  const { shows } = await onTerminal("w no-such-program");
  await shows("status 127");
});

test("without the terminal package, output goes through masked pipes", async () => {
  const { shows } = await onTerminal(`w sh -c 'test -t 1 || echo "pipe $S"'`, {
    withoutPackage: true,
  });
  await shows(`pipe ${MASKED}\r\n`);
});
