import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { madeUp } from "../support/sandbox.js";
import { firstLine, isRunning, MASKED, withLane } from "./support.js";

const eventually = (probe: () => unknown) => expect.poll(probe, { timeout: 20_000 });

test("the child gets stdin and its arguments as they are, and its status comes back", async () => {
  const { agent, exec } = await withLane();
  const echoed = await agent([
    "access",
    "demo",
    "--exec",
    "--",
    "printf",
    "%s|",
    "a b",
    "$S",
    "*",
    "",
  ]);
  expect(echoed).toMatchObject({ stdout: "a b|$S|*||", stderr: "", exitCode: 0 });
  expect(await exec("cat; exit 42", { input: "one\ntwo" })).toMatchObject({
    stdout: "one\ntwo",
    stderr: "",
    exitCode: 42,
  });
  expect((await exec("kill -9 $$")).exitCode).toBe(137);
  expect(await exec("exit 7")).toMatchObject({
    exitCode: 7,
    stderr: expect.stringMatching(/^warden: .*from the child.*\n$/),
  });
});

test("both streams are masked, and one closing line explains the marker", async () => {
  const { exec } = await withLane();
  const { stdout, stderr } = await exec(
    'printf %s "${S:0:8}"; sleep 0.3; echo "${S:8}"; printf %s "$S" >&2',
  );
  expect(stdout).toBe(`${MASKED}\n`);
  expect(stderr.split("\n")).toEqual([
    MASKED,
    "warden: secrets are masked in this output only",
    "",
  ]);
});

test("a program that cannot start is 127 or 126, and leaves no file", async () => {
  const { agent, write, temp } = await withLane();
  write("plain", "");
  const run = (program: string) => agent(["access", "file", "--exec", "--", program]);
  expect(await run("no-such-program")).toMatchObject({
    exitCode: 127,
    stderr: expect.stringContaining("not found"),
  });
  expect((await run("echo hello")).stderr).toContain("no shell");
  expect((await run("./plain")).exitCode).toBe(126);
  expect(readdirSync(temp)).toEqual([]);
});

test.each([
  ["a NUL", "abc\0defghijklmnop", "NUL"],
  ["200 KB", madeUp().repeat(8000), "more than a variable can hold"],
])("a value with %s is refused as a variable and delivered as a file", async (_, value, cause) => {
  const { exec } = await withLane(value);
  expect(await exec("true")).toMatchObject({
    exitCode: 126,
    stderr: expect.stringContaining(cause),
  });
  expect(Number((await exec('wc -c < "$F"', {}, "file")).stdout)).toBe(value.length);
});

test("store tokens are kept from the child, or else masked", async () => {
  const { agent, exec } = await withLane();
  const env = { VAULT_TOKEN: madeUp(), BAO_CLIENT_KEY_BYTES: madeUp(), VAULT_NAMESPACE: "team" };
  expect((await exec("env | grep -E '^(BAO|VAULT)'", { env })).stdout).toBe(
    "VAULT_NAMESPACE=team\n",
  );
  const kept = await agent(
    ["access", "demo", "--keep-token", "--exec", "--", "printenv", "VAULT_TOKEN"],
    {
      env,
    },
  );
  expect(kept.stdout).toBe("[warden:masked VAULT_TOKEN]\n");
});

test("Node's debug output holds no value, and the child's stderr still arrives", async () => {
  const { shell, value } = await withLane();
  const { stdout } = await shell(`NODE_DEBUG='*' w sh -c 'echo "is $S" >&2' 2>log; cat log`);
  expect(stdout).toContain(`is ${MASKED}`);
  expect(stdout).not.toContain(value);
});

describe("streams", () => {
  test("a prompt appears while the child waits for its answer", async () => {
    const { exec } = await withLane();
    const running = exec('printf "Continue with demo"; read -r answer; echo " $answer"', {
      stdin: "pipe",
    });
    expect(await firstLine(running)).toBe("Continue with demo");
    running.stdin.end("yes\n");
    expect((await running).stdout).toBe("Continue with demo yes\n");
  });

  test("large binary output survives a slow reader and a background process", async () => {
    const { shell } = await withLane();
    const { stdout } = await shell(
      "head -c 3000000 /dev/urandom >in; head -c 150000 in >small;" +
        "w cat in | cmp - in && w sh -c 'sleep 3 & cat small' | (sleep 2; cmp - small) && echo same",
    );
    expect(stdout).toBe("same\n");
  });

  test("a reader that stalls holds the child up", async () => {
    const { shell } = await withLane();
    const line =
      "w sh -c 'touch started; head -c 9000000 /dev/zero; touch done' | (until [ -e started ]; do sleep 0.1; done; sleep 1; ls done; wc -c)";
    expect((await shell(line)).stdout.trim()).toBe("9000000");
  });

  test("a closed pipe ends the child quietly", async () => {
    const { shell } = await withLane();
    for (const command of ["yes", "sh -c 'while :; do echo y >/dev/stdout; sleep 0.01; done'"])
      expect(await shell(`w ${command} | head -1; echo \${PIPESTATUS[0]}`)).toMatchObject({
        stdout: "y\n141\n",
        stderr: "",
      });
  });

  test.runIf(process.platform === "linux")(
    "stdout and stderr keep their order, and open by name",
    async () => {
      const { shell } = await withLane();
      const { stdout } = await shell(
        "w sh -c 'for i in 1 2 3; do echo o$i; echo e$i >/dev/stderr; done' 2>&1 | cat",
      );
      expect(stdout).toBe("o1\ne1\no2\ne2\no3\ne3\n");
    },
  );

  test.runIf(process.platform === "linux")(
    "further descriptors reach the child, but no copy of stdout",
    async () => {
      const { shell, value } = await withLane();
      expect((await shell("echo a >a; w sh -c 'cat - $0 <&3' <(echo b) 3<a")).stdout).toBe(
        "a\nb\n",
      );
      expect((await shell("(w sh -c 'echo $S >&3' 3>&1) | cat")).stdout).not.toContain(value);
    },
  );

  test.runIf(existsSync("/dev/full"))("output that cannot be written is a failure", async () => {
    const { shell } = await withLane();
    expect(await shell("w echo hello >/dev/full")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("no space"),
    });
  });
});

describe("signals", () => {
  test.each([
    ["SIGTERM", 143],
    ["SIGHUP", 129],
    ["SIGINT", 130],
    ["SIGKILL", undefined],
  ])("%s to warden ends the child and removes its file", async (signal, status) => {
    const { exec, temp } = await withLane();
    const running = exec("echo $$; exec sleep 100", {}, "file");
    const pid = Number(await firstLine(running));
    expect(readdirSync(temp)).toHaveLength(1);
    process.kill(running.pid, signal);
    expect((await running).exitCode).toBe(status);
    await eventually(() => isRunning(pid)).toBe(false);
    await eventually(() => readdirSync(temp)).toEqual([]);
  });

  test.each([
    ["warden alone", 1],
    ["the process group", -1],
  ])("an interrupt to %s arrives once, with time to clean up", async (_, sign) => {
    const { agent } = await withLane();
    const script = `let n = 0; const wait = setTimeout(() => {}, 1e5); console.log("ready");
      process.on("SIGINT", () => { n++; clearTimeout(wait); setTimeout(() => console.log(n), 700); });`;
    const running = agent(
      ["access", "demo", "--exec", "--", "node", "-e", `process.on("SIGINT", () => {}); ${script}`],
      { detached: true },
    );
    await firstLine(running);
    process.kill(sign * running.pid, "SIGINT");
    expect(await running).toMatchObject({ stdout: "ready\n1\n", exitCode: 0 });
  });

  test("SIGTERM ends warden while nothing reads its output", async () => {
    const { shell } = await withLane();
    const { stdout } = await shell(
      "mkfifo stalled; exec 5<>stalled; w sh -c 'echo $PPID >pid; exec yes' >stalled 5<&- & " +
        "until [ -s pid ]; do sleep 0.1; done; sleep 0.5; kill $(cat pid); wait $!; echo $?",
    );
    expect(stdout).toBe("143\n");
  });
});
