import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { withLane } from "../../child/support.js";
import { freePort } from "../../support/dev-server.js";
import { WARDEN } from "../../support/sandbox.js";
import { auditOf, everyFile } from "../../broker/write/support.js";

test.each([
  ["access", (value) => `curl -H 'x-key: ${value}' host`],
  ["access", (value) => `curl https://example.test/hooks/${value}`],
  ["access", (value) => `KEY=${value}`],
  ["access", (value) => `sk_test_51Hq7ZbKd93Lm${value}`],
  ["unwrap", (value) => `curl -H 'x-key: ${value}' host`],
])(
  "%s logs the failure of a command line given as one word, and neither logs nor repeats it",
  async (command, wordFor) => {
    const box = await withLane();
    const token = (await box.agent(["access", "demo", "--wrap"])).stdout;
    const { exitCode, stderr } = await box.agent(
      [command, "demo", "--exec", "--", wordFor(box.value)],
      {
        input: token,
      },
    );
    expect(exitCode).toBe(EXIT["not-found"]);
    expect(stderr + everyFile(box)).not.toContain(box.value);
    expect(auditOf(box).filter(({ mode }) => mode === "exec")).toEqual([
      expect.objectContaining({ event: "delivery", lane: "demo", outcome: "not-found" }),
    ]);
    expect((await box.agent(["unwrap", "--fingerprint"], { input: token })).exitCode).toBe(0);
  },
);

test("a refusal logs no argument either", async () => {
  const box = await withLane();
  box.setCatalog({
    lanes: [{ id: "demo", path: "demo", env: { S: "value" }, commands: ["psql"] }],
  });
  expect((await box.agent(["access", "demo", "--exec", `curl -u ${box.value}`])).exitCode).toBe(
    EXIT.refused,
  );
  expect((await box.agent(["review", "approve", box.value])).exitCode).toBe(EXIT.refused);
  expect(everyFile(box)).not.toContain(box.value);
});

test("a program that exists and cannot start ends in a failure in the log", async () => {
  const box = await withLane();
  await box.shell("printf '#!/no/such/shell\\n' > broken; chmod +x broken");
  expect((await box.agent(["access", "demo", "--exec", "./broken"])).exitCode).toBe(
    EXIT["not-found"],
  );
  expect(auditOf(box).at(-1)).toMatchObject({ outcome: "not-found", program: "broken" });
});

/** Runs `--out`, and sends warden the signal once the value is staged. */
async function interruptedOut(signal) {
  const box = await withLane();
  await box.shell("git init -q; echo .env.local > .gitignore");
  const preload = `${box.temp}/interrupt.cjs`;
  box.write(
    preload,
    `const fs = require("fs"), { linkSync } = fs;
    fs.linkSync = (from, to) => { if (to.endsWith(".env.local")) process.kill(process.pid, "${signal}"); linkSync(from, to); };`,
  );
  await box.run("node", ["--require", preload, WARDEN, "access", "demo", "--out", ".env.local"]);
  return {
    ...box,
    leftovers: () => readdirSync(box.project).filter((name) => name.startsWith(".warden")),
  };
}

test.each(["SIGINT", "SIGTERM", "SIGHUP"])(
  "%s during --out leaves no staged copy",
  async (signal) => {
    const { leftovers, read, value } = await interruptedOut(signal);
    expect([leftovers(), read(".env.local")]).toEqual([[], value]);
  },
);

test("what SIGKILL leaves is hidden from git, and the next --out removes it", async () => {
  const { leftovers, shell, agent } = await interruptedOut("SIGKILL");
  expect(leftovers()).toHaveLength(1);
  expect((await shell("git add -A; git ls-files")).stdout).toBe(".gitignore\ncatalog.yaml\n");
  await agent(["access", "demo", "--out", ".env.local"]);
  expect(leftovers()).toEqual([]);
});

test("NODE_OPTIONS=--inspect opens the debugger on the command, not on warden", async () => {
  const box = await withLane();
  const port = await freePort();
  const app = `fetch("http://127.0.0.1:${port}/json").then((reply) => reply.json()).then(([{ webSocketDebuggerUrl }]) =>
    console.log(webSocketDebuggerUrl === require("node:inspector").url()))`;
  const { stdout } = await box.agent(["access", "demo", "--exec", "node", "-e", app], {
    env: { NODE_OPTIONS: `--inspect=${port}` },
  });
  expect(stdout).toBe("true\n");
});
