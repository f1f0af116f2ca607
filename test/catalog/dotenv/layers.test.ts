import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { failureOf, catalogOf } from "../support.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { projectWith } from "./support.js";

const same = (...names) => Object.fromEntries(names.map((name) => [name, name]));
const LANES = [
  { id: "env", dotenv: ".env", path: "env", env: same("A", "B", "C") },
  {
    id: "prod",
    dotenv: ".env.production",
    extends: "env",
    path: "prod",
    env: same("B", "C", "D"),
    optional: ["C", "D"],
  },
  { id: "plain", path: "plain", env: { A: "a" } },
];

async function filled() {
  const box = projectWith({}, createSandbox({ lanes: LANES }));
  const values = { a: madeUp(), b: madeUp(), c: madeUp(), prodB: madeUp() };
  for (const name of ["A", "B", "C"])
    await box.put("env", values[name.toLowerCase()], "--field", name);
  await box.put("prod", values.prodB, "--field", "B");
  await box.put("plain", values.a);
  return { ...box, ...values };
}

test("a lane's own variables win, an optional one may lack, and every mode delivers the layers", async () => {
  const box = await filled();
  expect(await box.seen(["A", "B", "C", "D"], ["--env", "production"])).toEqual([
    box.a,
    box.prodB,
    box.c,
    "unset",
  ]);
  await box.agent(["access", "prod", "--out", "../out.json", "--format", "json"]);
  expect(JSON.parse(box.read("../out.json"))).toEqual({ A: box.a, B: box.prodB, C: box.c });
  const rows = JSON.parse((await box.agent(["access", "prod", "--fingerprint", "--json"])).stdout);
  expect(rows.map(({ lane, field }) => `${lane} ${field}`)).toEqual(["env A", "env C", "prod B"]);
  expect((await box.person(["run", "prod", "plain", "--", "true"])).stderr).toContain(
    "env and plain both set A",
  );

  box.write(".env", "# notes\n");
  const overwrite = await box.person(["access", "env", "--out", ".env", "--force"]);
  expect([overwrite.exitCode, box.read(".env")]).toEqual([EXIT.usage, "# notes\n"]);
  expect(overwrite.stderr).toContain("export --dotenv");

  box.setCatalog({ lanes: [{ ...LANES[0], agents: [] }, LANES[1]] });
  expect((await box.agent(["run", "prod", "--", "true"])).exitCode).toBe(EXIT.refused);
});

test("the caller's variable wins on a dotenv lane, and is masked; elsewhere the lane wins, with a note", async () => {
  const box = await filled();
  const env = { A: madeUp(), B: "" };
  expect(await box.seen(["A", "B", "C"], [], { env })).toEqual([env.A, "", box.c]);
  expect((await box.agent(["run", "--", "printenv", "A"], { env })).stdout).toBe(
    "[warden:masked A]\n",
  );
  expect(await box.seen(["A"], ["plain"], { env })).toEqual([box.a]);
  expect((await box.agent(["run", "plain", "--", "true"], { env })).stderr).toBe(
    "warden: the lane's value replaces your own for A\n",
  );
});

test("exit 6 and check name every missing variable, and a lower layer does not make up for one", async () => {
  const box = projectWith({}, createSandbox({ lanes: LANES }));
  await box.put("env", madeUp(), "--field", "B");
  const { exitCode, stderr } = await box.agent(["run", "--env", "production", "--", "true"]);
  expect(exitCode).toBe(EXIT.missing);
  expect(stderr).toMatch(
    /no value for A, C \(lane env\); B \(nothing is stored.*\n.*warden set.*warden request A/,
  );
  const checked = await box.person(["check", "env"]);
  expect([checked.exitCode, checked.stdout]).toEqual([
    EXIT.finding,
    expect.stringContaining("no value for A, C"),
  ]);
  const env = { A: "from-ci", C: "from-ci" };
  expect((await box.agent(["run", "--", "true"], { env })).exitCode).toBe(0);
});

test.each([
  [{ extends: "nowhere" }, /names no served lane/],
  [{ extends: "a" }, /circle/],
  [{ optional: ["field"] }, /optional names a variable/],
  [{ dotenv: "/etc/profile" }, /relative/],
])("a lane with %j is a catalog error with its line", (keys, cause) => {
  const { message } = failureOf(() =>
    catalogOf([{ id: "a", path: "a", env: { A: "field" }, ...keys }]),
  );
  expect(message).toMatch(cause);
  expect(message).toMatch(/^catalog.yaml:\d+/);
});

test.each([
  ["a$word", /^warden: dotenv-expand, Vite, Next would misread A/],
  ["a${X}", /Next, python-dotenv would misread A/],
  ["it's $5", /node --env-file, Vite, python-dotenv, Docker Compose, Next would misread A/],
  ["it's 5", /^(?![^]*misread)/],
])("--format dotenv says who would misread %j", async (value, said) => {
  const box = createSandbox({ lanes: LANES });
  await box.put("plain", value);
  expect(
    (await box.person(["access", "plain", "--out", "../out", "--format", "dotenv"])).stderr,
  ).toMatch(said);
});
