import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { approvedAfterNarrowing, withinApproval } from "../../../src/rules/widening.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { startSession } from "../../session/support.js";

const api = { id: "api", path: "api", env: { KEY: "key" }, commands: ["true"] };
const other = { id: "other", path: "hidden", env: { KEY: "key" } };

const STRICT = {
  ...{
    id: "a",
    engine: "kv2",
    mount: "secret",
    path: "a",
    risk: "high",
    env: { A: "a", B: "b" },
    public: ["b"],
  },
  ...{
    commands: ["npm"],
    agents: ["ci"],
    writes: "review",
    lock: { writers: ["me"], approvals: 2, checksum: true },
  },
};
const catalogOf = (lanes, more = {}) => ({
  file: "f",
  store: "openbao",
  writes: "conflicts",
  lanes,
  ...more,
});

test.each([
  { risk: "low" },
  { env: { A: "a", B: "b", C: "c" } },
  { files: { F: "a" } },
  { public: ["a", "b"] },
  { optional: ["A"] },
  { dotenv: ".env" },
  { commands: ["npm", "sh"] },
  { commands: undefined },
  { agents: ["ci", "dev"] },
  { agents: undefined },
  { writes: "open" },
  { writes: undefined },
  { lock: undefined },
  { lock: { ...STRICT.lock, writers: ["me", "you"] } },
  { lock: { ...STRICT.lock, approvals: 1 } },
  { lock: { ...STRICT.lock, checksum: false } },
])("the edit %j widens, and leaves the lane as it was", (edit) => {
  const { lanes, unapproved } = withinApproval(
    catalogOf([STRICT]),
    catalogOf([{ ...STRICT, ...edit }]),
  );
  expect(unapproved).not.toBeUndefined();
  expect(lanes).toEqual([{ ...STRICT, files: {}, optional: [] }]);
});

test.each([
  [{ path: "b" }, {}],
  [{ mount: "other" }, {}],
  [{ engine: "kv1" }, {}],
  [{ id: "renamed" }, {}],
  [{ env: { C: "c" } }, {}],
  [{}, { store: "local" }],
  [{}, { project: "other" }],
])("the edit %j %j holds the lane back", (edit, ofCatalog) => {
  const { lanes, unapproved } = withinApproval(
    catalogOf([STRICT]),
    catalogOf([{ ...STRICT, ...edit }], ofCatalog),
  );
  expect([lanes, unapproved]).toEqual([[], [expect.objectContaining({ holdsLane: true })]]);
});

test.each([
  { title: "Another title", owner: "web" },
  { env: { A: "a" }, public: [] },
  {
    commands: [],
    agents: [],
    writes: "locked",
    lock: { writers: [], approvals: 3, checksum: true },
  },
  { status: "draft", path: "b" },
])("the edit %j counts at once", (edit) => {
  const edited = catalogOf([{ ...STRICT, ...edit }]);
  expect(withinApproval(catalogOf([STRICT]), edited)).toBe(edited);
});

test("what narrows counts beside what widens, and a removed lane still guards its secret", () => {
  const loose = { ...STRICT, id: "b", writes: undefined, lock: undefined };
  const edited = catalogOf([{ ...loose, agents: [], commands: ["sh"] }], {
    writes: "open",
    name: "other",
  });
  expect(withinApproval(catalogOf([STRICT, loose]), edited)).toMatchObject({
    writes: "conflicts",
    name: undefined,
    lanes: [
      { id: "b", agents: [], commands: [] },
      { id: "a", agents: [], lock: STRICT.lock },
    ],
  });
});

async function withHiddenSecret() {
  const box = createSandbox({ lanes: [api, other] });
  for (const id of ["api", "other"]) await box.put(id, madeUp());
  box.setCatalog({ lanes: [api] });
  return box;
}

test("an edit counts once a person approves it, while the session runs", async () => {
  const box = await withHiddenSecret();
  const { inside, end } = await startSession(box);
  const statuses = async () =>
    (
      await inside(
        "for call in 'api --exec true' 'api --exec ls' 'other --exec true'; do warden access $call >/dev/null; echo $?; done",
      )
    ).stdout;
  box.setCatalog({ lanes: [{ ...api, commands: ["true", "ls"] }, other] });
  expect(await statuses()).toBe("0\n7\n7\n");
  expect((await inside("warden access other --wrap")).stderr).toContain("warden session --yes");
  expect((await inside("warden list")).stdout).not.toContain("other");
  expect((await box.agent(["session", "--yes"])).exitCode).toBe(EXIT.refused);
  expect(await box.person(["session"])).toMatchObject({
    exitCode: EXIT.queued,
    stderr: expect.stringMatching(/api: commands gains ls\n {2}other: is new: secret\/hidden/),
  });
  expect(await statuses()).toBe("0\n7\n7\n");
  await box.person(["session", "--yes"]);
  expect(await statuses()).toBe("0\n0\n0\n");
  expect((await end()).stderr).toMatch(
    /the first session .* serves 1 lane:\n {2}api: secret\/api, high risk/,
  );
});

test("an edit between sessions waits at the next start, and --yes approves it", async () => {
  const box = await withHiddenSecret();
  box.install();
  const use = (...flags) =>
    box.person(["session", ...flags, "--", "warden", "access", "other", "--fingerprint"]);
  await use();
  box.setCatalog({ lanes: [api, other] });
  expect(await use()).toMatchObject({
    exitCode: EXIT.refused,
    stderr: expect.stringContaining("other: is new"),
  });
  expect((await use()).exitCode).toBe(EXIT.refused);
  expect((await use("--yes")).exitCode).toBe(0);
  expect(await use()).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining("other") });
});

test.each([
  ["removed", (file) => rmSync(file)],
  ["damaged", (file) => writeFileSync(file, "{")],
])("a record that is %s approves nothing more", async (_, spoil) => {
  const box = await withHiddenSecret();
  const { inside } = await startSession(box);
  const folder = `${box.home}/.local/state/warden/approved`;
  spoil(`${folder}/${readdirSync(folder)[0]}`);
  box.setCatalog({ lanes: [api, other] });
  expect((await inside("warden access other --fingerprint")).exitCode).toBe(EXIT.refused);
});

test("warden's own edits follow their usual rules, and carry no other edit with them", async () => {
  const box = await withHiddenSecret();
  const { inside } = await startSession(box);
  const add = (id, path) =>
    inside(`warden catalog add --id ${id} --owner web --path ${path} --env ${id}=key`);
  box.setCatalog({ lanes: [{ ...api, commands: ["ls"] }] });
  expect((await add("fresh", "fresh")).exitCode).toBe(0);
  expect(
    (
      await inside(
        "warden put fresh --generate --message 'a new key for it' && warden access fresh --exec true",
      )
    ).exitCode,
  ).toBe(0);
  expect((await inside("warden access api --exec ls")).exitCode).toBe(EXIT.refused);

  expect((await add("taken", "hidden")).exitCode).toBe(EXIT.queued);
  expect((await inside("warden access taken --exec true")).exitCode).toBe(EXIT.catalog);
  await box.person(["review", "approve", "taken"]);
  expect((await inside("warden access taken --exec true")).exitCode).toBe(0);
});

test("rejecting a draft approves no lower risk that it hid", async () => {
  const box = createSandbox({ lanes: [api] });
  await box.person(["session"]);
  box.setCatalog({
    lanes: [
      { ...api, risk: "low" },
      { ...api, id: "twin", status: "draft" },
    ],
  });
  await box.person(["review", "reject", "twin"]);
  expect((await box.person(["session"])).stderr).toContain("api: risk is now low");
});

test("a lane that is removed and added again keeps its limits", async () => {
  const box = createSandbox({ lanes: [{ ...api, writes: "locked" }] });
  const { inside } = await startSession(box);
  box.setCatalog({ lanes: [] });
  await inside("warden catalog add --id api --owner web --path api --env KEY=key");
  expect(box.read("catalog.yaml")).toContain("id: api");
  expect((await inside("warden put api --generate --message 'a new key for it'")).exitCode).toBe(
    EXIT.refused,
  );
});

test.each([[[{ ...api, commands: [] }]], [[]]])(
  "bringing back an earlier file does not undo the narrowing to %j",
  async (lanes) => {
    const box = await withHiddenSecret();
    const { inside } = await startSession(box);
    box.setCatalog({ lanes });
    await inside("warden list");
    box.setCatalog({ lanes: [api] });
    expect((await inside("warden access api --exec true")).exitCode).toBe(EXIT.refused);
    await box.person(["session", "--yes"]);
    expect((await inside("warden access api --exec true")).exitCode).toBe(0);
  },
);

test("a draft opens no metadata, and init makes no second catalog", async () => {
  const box = await withHiddenSecret();
  const { inside } = await startSession(box);
  box.setCatalog({ lanes: [api, { ...other, status: "draft" }] });
  for (const command of ["history other", "taint other", "taint other --mark"])
    expect((await inside(`warden ${command}`)).exitCode).toBe(EXIT.catalog);
  expect(await inside("warden taint")).toMatchObject({
    exitCode: 0,
    stdout: expect.not.stringContaining("other"),
  });
  expect((await inside("mkdir app; cd app; warden init; ls")).stdout).toBe("");
});

test("hosts that one lane gives another's field hold through edits of either", () => {
  const plain = {
    id: "b",
    engine: "kv2",
    mount: "secret",
    path: "a",
    risk: "high",
    env: { B: "a" },
  };
  const bound = { ...plain, id: "a", env: { A: "a", C: "c" }, hosts: ["api.example.test"] };
  const approved = catalogOf([bound, plain]);
  const hostsOfPlain = (before, lanes) =>
    withinApproval(before, catalogOf(lanes)).lanes.find(({ id }) => id === "b").hosts;
  expect(withinApproval(approved, catalogOf([bound, plain])).unapproved).toBeUndefined();
  expect(hostsOfPlain(approved, [bound, { ...plain, hosts: ["other.example.test"] }])).toEqual({
    B: [],
  });

  const without = { ...bound, env: { C: "c" } };
  for (const step of [[without, plain], [without]]) {
    const remembered = approvedAfterNarrowing(approved, withinApproval(approved, catalogOf(step)));
    expect(hostsOfPlain(remembered, [without, plain])).toEqual({ B: bound.hosts });
  }
});
