import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox } from "../../support/sandbox.js";

const PASTED = `ghp_${"Zx9Qw7Lm2Pv5".repeat(3)}`;

async function lint(lanes: string, modified = new Date()) {
  const sandbox = createSandbox();
  sandbox.write("catalog.yaml", `version: 1\nlanes:\n${lanes}`);
  utimesSync(sandbox.path("catalog.yaml"), modified, modified);
  const [text, json] = await Promise.all([
    sandbox.person(["catalog", "lint"]),
    sandbox.person(["catalog", "lint", "--json"]),
  ]);
  expect(text.stdout + text.stderr + json.stdout + json.stderr).not.toContain(PASTED.slice(4, 16));
  return {
    ...text,
    found: JSON.parse(json.stdout || "[]").map(({ line, rule }) => `${line} ${rule}`),
  };
}

test("each finding has its file and line, and a pasted secret is not repeated", async () => {
  const { exitCode, stdout, found } = await lint(`  - { id: a, owner: x, path: p, env: { A: a } }
  - { id: b, owner: x, path: p, env: { B: b }, risk: low }
  - { id: ${PASTED}, route: x }
  # was ${PASTED}
  - { id: c, route: x, interim: { owner: y, until: 2020-01-01 } }
  - { id: d, owner: x, route: x, status: draft, proposed: { by: z, at: 2020-01-01T00:00:00Z, reason: r } }
  - { id: e, route: x, status: draft, interim: { owner: y, until: 2099-01-01 } }
  - { id: f, owner: x, route: x, title: ${PASTED} } # not a secret
`);
  expect(found).toEqual([
    "4 mixed-risk",
    "5 pasted-secret",
    "5 no-owner",
    "6 pasted-secret",
    "7 interim-expired",
    "8 old-draft",
  ]);
  expect([exitCode, stdout]).toEqual([EXIT.finding, expect.stringContaining("catalog.yaml:4: ")]);
});

test("a draft with no date is as old as the file's last edit", async () => {
  expect(
    (await lint("  - { id: a, owner: x, route: x, status: draft }\n", new Date(0))).found,
  ).toEqual(["3 old-draft"]);
});

test("a broken catalog is exit 3, unless it also holds a pasted secret", async () => {
  expect(await lint("  - { id: a, value: x }\n")).toMatchObject({ exitCode: 3 });
  expect(await lint(`  - { id: a, value: ${PASTED} }\n`)).toMatchObject({
    exitCode: 9,
    found: ["3 pasted-secret", "3 invalid"],
  });
});
