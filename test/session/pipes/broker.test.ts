import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";
import { auditOf, idIn } from "../../broker/write/support.js";
import { startSession } from "../support.js";

const lanes = [
  { id: "api", path: "api", env: { KEY: "key" } },
  { id: "ops", path: "ops", env: { KEY: "key" }, agents: ["deploy"] },
];
const WHY = "--message 'rotated by a test'";

async function withValues(sandbox) {
  const box = { ...(await sandbox), value: madeUp() };
  for (const { id } of lanes) await box.put(id, box.value);
  return box;
}

describeEachStore("inside a session", (sandboxFor) => {
  test("every delivery works, and none prints the value", async () => {
    const box = await withValues(sandboxFor({ lanes }));
    const { inside } = await startSession(box);
    const { stdout, stderr, exitCode } = await inside(`set -e
      warden access api --exec -- printenv KEY
      warden access api --out ../key
      warden access api --wrap | warden unwrap api --fingerprint
      warden fingerprint < ../key
      warden taint; warden history api; warden audit; warden check`);
    expect(exitCode, stderr).toBe(0);
    expect(stdout).toContain("[warden:masked KEY]");
    expect(stdout + stderr).not.toContain(box.value);
    expect(new Set(stdout.match(/fp:\S+/g)).size).toBe(1);
    expect(stdout).toMatch(
      /caller +agent agent, in a session of tester\n.*\nnote +filter +unconfirmed/,
    );
    expect(box.read("../key")).toBe(box.value);
  });

  test("twenty deliveries at once all succeed, again and again", async () => {
    const { inside, env } = await startSession(await withValues(sandboxFor({ lanes })));
    for (let round = 0; round < 2; round++) {
      const script = "for n in $(seq 20); do warden access api --exec -- printenv KEY & done; wait";
      expect((await inside(script)).stdout).toBe("[warden:masked KEY]\n".repeat(20));
    }
    expect(
      readdirSync(env.WARDEN_SESSION_FOLDER).filter((name) => /^(?!spare).*\.(in|out)$/.test(name)),
    ).toEqual([]);
  });

  test("writes carry the person and the session, and undo reverts one sitting", async () => {
    const box = await withValues(sandboxFor({ lanes, writes: "open" }));
    const fingerprint = async () =>
      (await box.person(["access", "api", "--fingerprint"])).stdout.match(/fp:\S+/)[0];
    const first = await startSession(box);
    await first.inside(`warden put api --generate ${WHY}`);
    await first.end();
    const before = await fingerprint();
    const second = await startSession(box);
    await second.inside(
      `warden put api --generate ${WHY}; warden put api ${WHY} --from-exec -- echo ${madeUp()}`,
    );
    expect((await second.end()).stderr).toContain(
      `made 2 writes, which \`warden undo --session ${second.id}\``,
    );

    const signed = { agent: true, person: "tester", session: second.id };
    expect(JSON.parse((await box.person(["history", "api", "--json"])).stdout)[0]).toMatchObject(
      signed,
    );
    expect(auditOf(box).findLast(({ event }) => event === "write")).toMatchObject(signed);
    expect((await box.person(["undo", "--session", second.id])).stdout).toContain("restore v2");
    expect(await fingerprint()).toBe(before);
  });

  test("a write that waited is still the session's once it is approved", async () => {
    const box = await withValues(sandboxFor({ lanes }));
    const { inside, id } = await startSession(box);
    const queued = await inside(`warden put api --generate ${WHY}`);
    expect(queued.exitCode).toBe(EXIT.queued);
    expect((await inside(`warden review approve ${idIn(queued)}`)).exitCode).toBe(EXIT.refused);
    expect((await box.person(["undo", "--session", id])).stderr).toContain("still has 1 request");
    await box.person(["review", "approve", idIn(queued)]);
    expect((await box.person(["undo", "--session", id])).stdout).toContain("restore v1");
  });
});

test.each([
  "env -u WARDEN_AGENT_ID warden access api --unsafe-stdout",
  'env -i PATH="$PATH" HOME="$HOME" sh -c "warden access api --unsafe-stdout; exit"',
  "WARDEN_AGENT_CLASS=deploy warden access ops --fingerprint",
  "warden session --yes",
  "warden session --class deploy -- true",
  "cp catalog.yaml other.yaml; warden access api --fingerprint --catalog other.yaml",
  "warden scan --redact catalog.yaml",
])("the caller stays the session's agent: %s", async (script) => {
  const box = await withValues(createSandbox({ lanes }));
  const { stdout, exitCode } = await (await startSession(box)).inside(script);
  expect([exitCode, stdout]).toEqual([EXIT.refused, ""]);
});

test("--class gives the class, and a person beside the session stays a person", async () => {
  const box = await withValues(createSandbox({ lanes }));
  const { inside } = await startSession(box, { flags: ["--class", "deploy"] });
  expect((await inside("warden access ops --fingerprint")).exitCode).toBe(0);
  expect((await box.person(["access", "api", "--unsafe-stdout"])).stdout).toContain(box.value);
});

test("an agent cannot take another class by starting a session", async () => {
  const box = await withValues(createSandbox({ lanes }));
  const { inside } = await startSession(box, {
    flags: ["--class", "deploy"],
    env: { WARDEN_AGENT_ID: "bot" },
  });
  expect((await inside("warden access ops --fingerprint")).exitCode).toBe(EXIT.refused);
});

test("calls fail clearly once the parent is dead, and the next session clears its folder", async () => {
  const box = await withValues(createSandbox({ lanes }));
  const { env, parent, id } = await startSession(box);
  parent.kill("SIGKILL");
  await parent;
  expect(await box.person(["access", "api", "--fingerprint"], { env })).toMatchObject({
    exitCode: EXIT.unreachable,
    stderr: expect.stringContaining("the warden session that this runs in has ended"),
  });
  await box.person(["session", "--", "true"]);
  expect(readdirSync(`${box.home}/.local/state/warden/sessions`)).not.toContain(id);
});

test.skipIf(process.platform !== "linux")("no command is handed the session's pipes", async () => {
  const box = await withValues(createSandbox({ lanes }));
  box.install();
  const script = "ls -l /proc/self/fd; warden access api --exec -- ls -l /proc/self/fd";
  const { stdout } = await box.person(["session", "--", "sh", "-c", script]);
  expect(stdout.match(/ 2 -> /g)).toHaveLength(2);
  expect(stdout).not.toContain("sessions");
});

test("a session goes on when warden is replaced under it", async () => {
  const box = await withValues(createSandbox({ lanes }));
  for (const name of ["bin", "dist"])
    cpSync(join(WARDEN, "../..", name), join(box.root, name), { recursive: true });
  box.install();
  const script = "rm -r ../dist; warden access api --exec -- printenv KEY";
  const { stdout } = await box.run("node", [
    "../bin/warden.js",
    "session",
    "--",
    "sh",
    "-c",
    script,
  ]);
  expect(stdout).toBe("[warden:masked KEY]\n");
});

test("a project with no catalog can have a session, and start one inside", async () => {
  const box = createSandbox();
  box.write(".env", `API_KEY=${madeUp()}\n`);
  const { inside } = await startSession(box);
  expect((await inside("warden check")).stdout).toMatch(/note +catalog +there is none/);
  const { stdout, stderr } = await inside(
    "warden init && warden import .env && warden access env --exec -- printenv API_KEY",
  );
  expect(stdout, stderr).toContain("[warden:masked API_KEY]");
});

test("the command gets its own arguments and gives its status, and is told how far it is filtered", async () => {
  const box = createSandbox({ lanes: [] });
  const script = ["sh", "-c", 'echo "$@"; exit 42', "-", "--exec", "--json", "--", "--yes"];
  for (const separator of [["--"], []])
    expect(await box.person(["session", "--class", "ci", ...separator, ...script])).toMatchObject({
      exitCode: 42,
      stdout: "--exec --json -- --yes\n",
      stderr: expect.stringMatching(/^warden: .*filtered only where it honours HTTPS_PROXY/),
    });
  expect((await box.person(["session", "--", "no-such-harness"])).exitCode).toBe(EXIT["not-found"]);
  expect((await box.person(["undo", "--session", "yesterday"])).stderr).toContain(
    "audit --event session",
  );
});

test("what Gemini CLI saved in a session that was killed reaches the real home at the next", async () => {
  const box = createSandbox();
  const { inside, parent } = await startSession(box, { name: "gemini" });
  await inside('echo mine > "$GEMINI_CLI_HOME/.gemini/settings.json"');
  parent.kill("SIGKILL");
  await parent;
  await box.person(["session", "--", "true"]);
  expect(box.read("../home/.gemini/settings.json")).toBe("mine\n");
});

test("a command that outlasts the session keeps its status", async () => {
  const box = await withValues(createSandbox({ lanes }));
  const { inside, end } = await startSession(box);
  const job = "touch started; until [ -e ended ]; do sleep 0.05; done; exit 3";
  await inside(`(warden access api --exec -- sh -c '${job}'; echo $? > status) >/dev/null 2>&1 &
    until [ -e started ]; do sleep 0.05; done; : > status`);
  await end();
  box.write("ended", "");
  await expect.poll(() => box.read("status"), { timeout: 20_000 }).toBe("3\n");
});
