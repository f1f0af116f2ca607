import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";
import { API, idIn, issuing, json, setConfig, status, stored, WHY } from "./support.js";

describeEachStore("an agent's rotation", (sandboxFor) => {
  test("starts only if it is additive, and a rejection keeps the only copy", async () => {
    const box = await sandboxFor({ lanes: [API] });
    const old = madeUp();
    const NEW = madeUp();
    await box.put("api", old);
    const rotate = (...flags) =>
      box.agent(["put", "api", ...WHY, ...flags, ...issuing()], { env: { NEW } });
    const review = (...args) => box.person(["review", ...args]);
    expect(await rotate()).toMatchObject({
      exitCode: EXIT.guard,
      stderr: expect.stringContaining("--additive"),
    });
    expect(existsSync(box.path("ran"))).toBe(false);

    const id = idIn(await rotate("--additive"));
    const twin = idIn(await rotate("--additive"));
    const other = idIn(await rotate("--additive"));
    expect((await review("show", id)).stdout).toContain("already issued");
    expect(await status(review("reject", id, "--message", `not ${NEW} please`))).toBe(EXIT.guard);
    expect((await review("reject", id, other, "--reason", "not this week")).stdout).toContain(
      "only copy is kept",
    );
    expect((await json(review("list", "--json"))).map((item) => item.id)).toEqual([twin]);
    expect(await json(review("list", "--all", "--json"))).toMatchObject([
      { id: twin },
      { rejected: true },
      { rejected: true },
    ]);
    expect((await box.agent(["review", "show", id])).stdout).toMatch(
      /was rejected by tester .*: not this week/,
    );
    expect((await review("reject", other, "--revoked")).stdout).toContain("destroyed");
    expect((await review("show", other)).stderr).toContain("not this week");

    expect(await status(review("approve", id))).toBe(0);
    expect(await stored(box, "api")).toEqual({ token: NEW });
    expect((await review("reject", twin)).stdout).toContain("destroyed");
  });
});

test("the reason for rejecting a draft reaches the agent too", async () => {
  const box = createSandbox({ writes: "review", lanes: [] });
  await box.agent(["catalog", "add", "--id", "sms", "--path", "sms", "--env", "SMS=key"]);
  await box.person(["review", "reject", "sms", "--message", "use the gateway"]);
  expect((await box.agent(["review", "show", "sms"])).stderr).toMatch(
    /sms was rejected .*: use the gateway/,
  );
});

test("of a crowd of writes, rotations and new lanes, as many land as the budget has", async () => {
  const lanes = Array.from({ length: 18 }, (_, at) => ({ ...API, id: `l${at}`, path: `l${at}` }));
  const box = createSandbox({ lanes });
  setConfig(box, { budget: 5 });
  const commands = lanes.map(
    ({ id }, at) =>
      [
        ["put", id, ...WHY, "--generate"],
        [
          "put",
          id,
          ...WHY,
          "--from-exec",
          "--",
          "sh",
          "-c",
          `touch ran-${id}; echo demo-issued-${id}`,
        ],
        [
          "catalog",
          "add",
          "--id",
          `new-${id}`,
          "--path",
          `new-${id}`,
          "--env",
          "KEY=key",
          "--force",
        ],
      ][at % 3],
  );
  const statuses = await Promise.all(commands.map((args) => status(box.agent(args))));
  expect(statuses.filter((exit) => exit === 0)).toHaveLength(5);
  for (const [at, { id }] of lanes.entries())
    if (at % 3 === 1)
      expect([existsSync(box.path(`ran-${id}`)), statuses[at]]).toBeOneOf([
        [true, 0],
        [false, EXIT.guard],
      ]);
    else expect(statuses[at]).toBeOneOf([0, EXIT.queued]);
});

test("on the local store, undo tells people's agents apart by their user", async () => {
  const box = createSandbox({ lanes: [API, { ...API, id: "other", path: "other" }] });
  await box.agent(["put", "api", "--generate", ...WHY]);
  await box.agent(["put", "other", "--generate", ...WHY], { env: { USER: "bob" } });
  expect(await status(box.person(["undo", "--agent", "test-agent", "--since", "1h"]))).toBe(0);
  expect([await stored(box, "api"), await stored(box, "other")]).toEqual([
    undefined,
    expect.anything(),
  ]);
});
