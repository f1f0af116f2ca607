// Everything that release 0.1.0 (commit c5c9880) stored opens whole.
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { projectWith } from "../../catalog/dotenv/support.js";
import { createSandbox } from "../../support/sandbox.js";
import { describeWithServer } from "../../support/server.js";
import { WHY } from "../../broker/write/support.js";
import { INSTRUCTIONS, REPORTS, ROOT, VALUES } from "./scenario.js";

function unpack(store, env = {}) {
  const box = projectWith({}, createSandbox(undefined, env));
  const text = readFileSync(join(import.meta.dirname, "0.1.0.json"), "utf8");
  const fixture = JSON.parse(text.replaceAll(ROOT, box.root))[store];
  for (const [name, content] of Object.entries(fixture.files))
    box.write(
      join(box.root, name),
      content.base64 ? Buffer.from(content.base64, "base64") : content,
    );
  for (const name of Object.keys(fixture.files))
    if (name.startsWith("home")) chmodSync(join(box.root, name), 0o600);
  box.install();
  return { ...box, ...fixture };
}

async function expectWhole(box, ignoredKeys = []) {
  const without = (data) =>
    JSON.parse(
      JSON.stringify(data, (key, value) => (ignoredKeys.includes(key) ? undefined : value)),
    );
  for (const line of REPORTS) {
    const { stdout, stderr } = await box.person([...line.split(" "), "--json"]);
    const report = JSON.parse(`[${stdout.replaceAll("}\n{", "},{")}]`).flat();
    expect(box.reports[line].length, line).toBeGreaterThan(0);
    expect(report.slice(0, box.reports[line].length), `${line}\n${stderr}`).toMatchObject(
      without(box.reports[line]),
    );
  }
  expect(
    await box.seen(["NPM_TOKEN", "DB_PASSWORD", "API_KEY", "PORT"], ["npm-publish", "db", "env"]),
  ).toEqual([VALUES.second, VALUES.password, VALUES.imported, "3000"]);
  const printed = await box.agent(["access", "env", "--exec", "--", "printenv", "PORT", "API_KEY"]);
  expect(printed.stdout).toBe("3000\n[warden:masked API_KEY]\n");

  expect(await box.person(["review", "approve", box.reports["review list"][0].id])).toMatchObject({
    exitCode: 0,
  });
  expect(await box.seen(["NPM_TOKEN"], ["npm-publish"])).toEqual([VALUES.proposed]);
  await box.person(["rollback", "npm-publish", "--to", "1", ...WHY]);
  await box.person(["rollback", "retired", ...WHY]);
  expect(await box.seen(["NPM_TOKEN", "OLD_KEY"], ["npm-publish", "retired"])).toEqual([
    VALUES.first,
    VALUES.retired,
  ]);
  expect((await box.person(["taint", "npm-publish"])).stdout).toContain("tainted");
}

test("the local store, with its history, taint, proposals and audit log", () =>
  expectWhole(unpack("local")));

test("installed blocks and hooks upgrade, still guard what was written, and remove exactly", async () => {
  const box = unpack("local");
  const event = { tool_name: "Bash", cwd: box.project, tool_input: { command: "cat ~/npm.token" } };
  expect((await box.agent(["hook", "claude"], { input: JSON.stringify(event) })).stdout).toContain(
    '"deny"',
  );
  const harnesses = ["claude", "codex", "gemini", "cursor", "copilot"];
  const setup = async (...flags) => {
    const statuses = [];
    for (const name of harnesses)
      statuses.push((await box.person(["setup", "--harness", name, ...flags])).exitCode);
    return new Set(statuses);
  };
  expect(await setup("--check")).toEqual(new Set([EXIT.finding]));
  for (const flags of [[], ["--check"], ["--remove"]])
    expect(await setup(...flags), String(flags)).toEqual(new Set([0]));
  const left = (await box.run("find", [".", "-type", "f"])).stdout.trim().split("\n").sort();
  expect([left, box.read("AGENTS.md")]).toEqual([
    ["./.env", "./AGENTS.md", "./catalog.yaml"],
    INSTRUCTIONS,
  ]);
});

describeWithServer("on a server", (server) => {
  test("secrets, proposals and applied policies, before and after they are applied again", async () => {
    const box = unpack("openbao", server.env());
    await server.mountKv(2, "warden-proposals");
    for (const [path, body] of box.requests)
      expect((await server.api("POST", path, body)).status, path).toBeLessThan(300);
    const token = await server.createToken(["agent-high-risk-boundary", "warden-agent-shop"]);
    const expectBounded = async () => {
      const delivery = await box.agent(
        ["access", "npm-publish", "--exec", "printenv", "NPM_TOKEN"],
        {
          env: server.env(token),
        },
      );
      expect(delivery.stdout, delivery.stderr).toBe("[warden:masked NPM_TOKEN]\n");
      expect((await server.api("GET", "secret/data/ci/npm", undefined, token)).status).toBe(403);
    };
    await expectBounded();
    // The server stamps each version itself.
    await expectWhole(box, ["at", "created_at"]);
    expect(await box.person(["policy", "apply"])).toMatchObject({ exitCode: 0 });
    expect(await box.person(["policy", "verify"])).toMatchObject({ exitCode: 0 });
    await expectBounded();
  });
});
