// Everything that releases 0.1.0 (commit c5c9880) and 0.2.0 (779a5f7) stored opens whole.
import { hash } from "node:crypto";
import { chmodSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { projectWith } from "../../catalog/dotenv/support.js";
import { createSandbox } from "../../support/sandbox.js";
import { describeWithServer } from "../../support/server.js";
import { WHY } from "../../broker/write/support.js";
import { INSTRUCTIONS, REPORTS, ROOT, VALUES } from "./scenario.js";

const RELEASES = ["0.1.0", "0.2.0"];

function unpack(release, store, env = {}) {
  const box = projectWith({}, createSandbox(undefined, env));
  const text = readFileSync(join(import.meta.dirname, `${release}.json`), "utf8");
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
    await box.seen(["NPM_TOKEN", "DB_PASSWORD", "API_KEY"], ["npm-publish", "db", "env"]),
  ).toEqual([VALUES.second, VALUES.password, VALUES.imported]);
  // 0.1.0 stored PORT as a public field, and 0.2.0 left it in the file.
  const port = box.read(".env").includes("PORT=3000") ? "" : "3000\n";
  const printed = await box.agent(["access", "env", "--exec", "--", "printenv", "PORT", "API_KEY"]);
  expect(printed.stdout).toBe(`${port}[warden:masked API_KEY]\n`);

  const proposal = box.reports["review list"].find(({ lane }) => lane === "npm-publish");
  expect(await box.person(["review", "approve", proposal.id])).toMatchObject({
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

test.for(RELEASES)("%s: the local store, with its history, taint, proposals and log", (release) =>
  expectWhole(unpack(release, "local")),
);

test.for(RELEASES)(
  "%s: blocks and hooks upgrade, still guard, and remove exactly",
  async (release) => {
    const box = unpack(release, "local");
    const event = {
      tool_name: "Bash",
      cwd: box.project,
      tool_input: { command: "cat ~/npm.token" },
    };
    expect(
      (await box.agent(["hook", "claude"], { input: JSON.stringify(event) })).stdout,
    ).toContain('"deny"');
    const harnesses = ["claude", "codex", "gemini", "cursor", "copilot"];
    const setup = async (...flags) => {
      const statuses = [];
      for (const name of harnesses)
        statuses.push((await box.person(["setup", "--harness", name, ...flags])).exitCode);
      return new Set(statuses);
    };
    expect(await setup("--check")).toContain(EXIT.finding);
    for (const flags of [[], ["--check"], ["--remove"]])
      expect(await setup(...flags), String(flags)).toEqual(new Set([0]));
    const left = (await box.run("find", [".", "-type", "f"])).stdout.trim().split("\n").sort();
    expect([left, box.read("AGENTS.md")]).toEqual([
      ["./.env", "./AGENTS.md", "./catalog.yaml"],
      INSTRUCTIONS,
    ]);
  },
);

test("0.2.0: a sealed export opens in another project", async () => {
  const { home } = unpack("0.2.0", "local");
  const other = projectWith({}, createSandbox({ lanes: [] }));
  const flags = ["--identity", join(home, "age.key")];
  expect(await other.person(["import", join(home, "backup.age"), ...flags])).toMatchObject({
    exitCode: 0,
  });
  expect(await other.seen(["MAPS_KEY"], ["maps"])).toEqual([VALUES.maps]);
});

test("0.2.0: an approved catalog stands, and an edit that widens it waits", async () => {
  const box = unpack("0.2.0", "local");
  // The record is named after the catalog's path, which differs from the recorded one.
  const record = join(
    box.root,
    Object.keys(box.files).find((name) => name.includes("/approved/")),
  );
  const name = hash("sha256", box.path("catalog.yaml")).slice(0, 32);
  renameSync(record, join(dirname(record), `${name}.json`));
  const asRecorded = await box.person(["session"]);
  expect(asRecorded.exitCode).toBe(0);
  expect(asRecorded.stderr).not.toContain("the first session");
  box.write("catalog.yaml", box.read("catalog.yaml").replace("    agents: [ci]\n", ""));
  expect(await box.person(["session"])).toMatchObject({ exitCode: EXIT.queued });
});

async function unpackOn(server, release) {
  const box = unpack(release, "openbao", server.env());
  await server.mountKv(2, "warden-proposals");
  for (const [path, body] of box.requests)
    expect((await server.api("POST", path, body)).status, path).toBeLessThan(300);
  return box;
}

describeWithServer("0.2.0 on a server whose annotations were wiped", (server) => {
  test("the records of limits and taint still count", async () => {
    const box = await unpackOn(server, "0.2.0");
    for (const path of ["maps", "ci/npm"])
      await server.api("POST", `secret/metadata/${path}`, { custom_metadata: { by: "hand" } });
    expect((await box.person(["taint", "maps"])).stdout).toContain("tainted");
    const lowered = box.read("catalog.yaml").replaceAll(/( +)path: ci.npm\n/g, "$&$1risk: low\n");
    box.write("catalog.yaml", lowered.replace(/ +- id: second-way[^]*/, ""));
    expect(await box.agent(["access", "npm-publish"])).toMatchObject({ exitCode: EXIT.refused });
  });
});

for (const release of RELEASES)
  describeWithServer(`${release} on a server`, (server) => {
    test("secrets, proposals and applied policies, before and after they are applied again", async () => {
      const box = await unpackOn(server, release);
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
