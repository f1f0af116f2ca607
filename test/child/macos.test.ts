// macOS is imitated here: warden is told that it runs there, and its sandbox's refusal of `ps` is played.
import pty from "@lydell/node-pty";
import { expect, onTestFinished, test } from "vitest";
import { WARDEN } from "../support/sandbox.js";
import { MASKED, withLane } from "./support.js";

const IMITATION = `
const processes = require("node:child_process"), { spawnSync } = processes;
Object.defineProperty(process, "platform", { value: "darwin" });
processes.spawnSync = (program, ...rest) => spawnSync(program === "ps" ? "/no/such/ps" : program, ...rest);`;

async function onMac() {
  const box = await withLane();
  box.write("mac.cjs", IMITATION);
  return { ...box, warden: `node --require ./mac.cjs ${WARDEN} access demo --exec --` };
}

test("descriptors that the caller opened reach the command, but for a copy of stdout", async () => {
  const { shell, warden, write } = await onMac();
  write("input", "from a file\n");
  const script = `'cat <&3; cat "$0"; echo "$S" >&4'`;
  const { stdout, stderr } = await shell(
    `${warden} sh -c ${script} <(echo from a command) 3<input 4>&1 | cat`,
  );
  expect(stdout).toBe("from a file\nfrom a command\n");
  expect(stderr).toMatch(/Bad file descriptor/i);
});

test("a command runs on a terminal where ps is refused", async () => {
  const { warden, project, env } = await onMac();
  const terminal = pty.spawn("sh", ["-c", `${warden} printenv S; echo "status $?"; sleep 100`], {
    cwd: project,
    env,
  });
  onTestFinished(() => terminal.kill("SIGKILL"));
  let screen = "";
  terminal.onData((text) => (screen += text));
  await expect.poll(() => screen, { timeout: 30_000 }).toContain("status");
  expect([screen.includes(MASKED), screen.includes("status 0")]).toEqual([true, true]);
});
