import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import pty from "@lydell/node-pty";
import { describe, expect, onTestFinished, test } from "vitest";
import { WARDEN } from "../support/sandbox.js";
import { withLane } from "./support.js";

const PATIENCE = { timeout: 30_000 };
const STARTERS = ["access demo --exec --", "session --"];
const PUT = "put demo --message 'replaced by a test'";
const SLOW_TO_END = `trap "sleep 0.5; exit 129" HUP; echo "$S"; echo >ready; while :; do sleep 0.1; done 2>&-`;
const isLinux = process.platform === "linux";
const dumpsHere =
  isLinux &&
  /^core[^/]*$/.test(readFileSync("/proc/sys/kernel/core_pattern", "utf8")) &&
  execSync("ulimit -H -c", { encoding: "utf8" }) === "unlimited\n";

/** warden is told that it runs on macOS, where someone has opened /cores. */
const ON_MAC = `
const fs = require("node:fs"), { accessSync } = fs;
Object.defineProperty(process, "platform", { value: "darwin" });
fs.accessSync = (path, mode) => path === "/cores" || accessSync(path, mode);`;
const SYSTEMS = { Linux: "", macOS: "--require ./mac.cjs" };

async function withDumpsOn(flags = "") {
  const box = await withLane();
  box.write("mac.cjs", ON_MAC);
  const warden = (args: string, options?) =>
    box.shell(`ulimit -S -c 4000000; exec node ${flags} ${WARDEN} ${args}`, options);
  const cores = () => readdirSync(box.project).filter((name) => name.startsWith("core"));
  return { ...box, warden, cores };
}

describe.skipIf(!dumpsHere).each(Object.entries(SYSTEMS))(
  "with core dumps on, on %s",
  (_, flags) => {
    test.each(
      STARTERS.flatMap((starter) => ["ABRT", "SEGV", "BUS"].map((signal) => [starter, signal])),
    )("`%s` leaves none on SIG%s", async (starter, signal) => {
      const { warden, cores, read, path } = await withDumpsOn(flags);
      // Its answer shows that warden is done with starting the command.
      const script = `trap "echo >hit; kill -${signal} $PPID; exit" USR2; kill -USR2 $PPID; while :; do sleep 0.1; done`;
      const { failed } = await warden(`${starter} sh -c '${script}'`);
      expect([failed, existsSync(path("hit")) && read("hit"), cores()]).toEqual([true, "\n", []]);
    });

    test("running out of memory leaves none", async () => {
      const { warden, cores, write } = await withDumpsOn(
        `${flags} --max-old-space-size=32 --require ./hog.cjs`,
      );
      write("hog.cjs", `process.on("SIGUSR2", () => { for (const all = []; ; ) all.push({}); });`);
      const { stderr } = await warden(`access demo --exec -- sh -c 'kill -USR2 $PPID; sleep 1'`);
      expect([stderr, cores()]).toEqual([expect.stringContaining("out of memory"), []]);
    });

    test.each([...STARTERS, `${PUT} --from-exec`])(
      "the command of `%s` has the caller's settings",
      async (starter) => {
        const { warden, shell, read, write } = await withDumpsOn(flags);
        write(
          "show",
          "{ ulimit -S -c; ulimit -H -c; cat /proc/self/coredump_filter; env | grep CORE_LIMIT; } >$1; echo made-up-value",
        );
        await shell("ulimit -S -c 4000000; sh show without");
        await warden(`${starter} sh show with`);
        expect(read("with")).toBe(read("without"));
      },
    );

    test("a missing program is still 127, in warden's words", async () => {
      const { warden } = await withDumpsOn(flags);
      expect(await warden("access demo --exec -- no-such-program")).toMatchObject({
        exitCode: 127,
        stderr: expect.stringContaining("warden: command not found"),
      });
    });
  },
);

test.skipIf(!dumpsHere).each(["scan -", PUT])("`%s` leaves no core on SIGQUIT", async (args) => {
  const { warden, cores } = await withDumpsOn();
  const call = warden(args, { stdin: "pipe" });
  onTestFinished(() => void call.kill("SIGKILL"));
  await expect
    .poll(() => readFileSync(`/proc/${call.pid}/limits`, "utf8"), PATIENCE)
    .toMatch(/core file size +1 /);
  call.kill("SIGQUIT");
  expect([(await call).signal, cores()]).toEqual(["SIGQUIT", []]);
});

test.each([...STARTERS, `${STARTERS[0]} </dev/null`, `${STARTERS[0]} >/dev/null`])(
  "a terminal that is closed under `%s` gives 129",
  async (starter) => {
    const { project, env, path, read } = await withLane();
    // As an interactive shell does, it passes the hang-up on to its job.
    const script = `trap 'kill -HUP $!' HUP; exec 3<&0
      node ${WARDEN} <&3 ${starter} sh -c '${SLOW_TO_END}' &
      while kill -0 $!; do wait $!; done; wait $!; echo $? >part; mv part status`;
    const terminal = pty.spawn("bash", ["--norc", "-c", script], { cwd: project, env });
    onTestFinished(() => terminal.kill("SIGKILL"));
    await expect.poll(() => existsSync(path("ready")), PATIENCE).toBe(true);
    terminal.destroy();
    await expect.poll(() => read("status"), PATIENCE).toBe("129\n");
  },
);
