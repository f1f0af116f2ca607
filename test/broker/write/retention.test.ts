import { expect, test, vi } from "vitest";
import { authorChanges } from "../../../src/stores/ledger/authors.js";
import { EXIT } from "../../../src/model/errors.js";
import { applyChanges } from "../../../src/stores/annotations.js";
import { Secret } from "../../../src/model/secret.js";
import { rememberedIn } from "../../../src/stores/ledger/ledger.js";
import { isUndoBaseline } from "../../../src/rules/recovery.js";
import { boundedSandbox } from "../../support/bounded.js";
import { RULES, rulesOn } from "../../support/company.js";
import { createSandbox } from "../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../support/server.js";
import { API, json, refOf, status, stored, storeOf, WHY } from "./support.js";

const undo = (box) => status(box.person(["undo", "--agent", "test-agent", "--since", "1h"]));
async function writeMany(run, times) {
  const statuses = [];
  while (statuses.length < times)
    statuses.push(await status(run(["put", "api", "--generate", ...WHY])));
  return statuses;
}

test.each([
  [["ann", "bot", "bot"], true],
  [["", "bot", ""], true],
  [["old bot", "bot", "bot"], true],
  [["approved bot", "bot", "bot"], true],
  [["bot", "bot", "bot"], false],
  [["ann", "old bot", "bot"], false],
  [["ann", "bot", "ann"], false],
  [["ann", "other", "other"], false],
  [["", "", ""], false],
])("after writes by %j, undo needs the first: %s", (authors, needed) => {
  let annotations = {};
  for (const [at, words] of authors.entries()) {
    const by = words.split(" ").at(-1);
    const author = {
      by,
      agent: by !== "ann",
      mode: "put",
      approvedBy: /approved/.test(words) ? "ann" : undefined,
    };
    if (words.startsWith("old")) vi.setSystemTime(Date.now() - 25 * 3600_000);
    if (by)
      annotations = applyChanges(
        annotations,
        authorChanges({ isShared: false }, annotations, ["write", at + 1], author),
      );
    vi.useRealTimers();
  }
  expect(
    isUndoBaseline(rememberedIn({ annotations }), 1, authors.length, {
      agent: "bot",
      since: Date.now() - 3600_000,
    }),
  ).toBe(needed);
});

test("the local store keeps an agent's own version from before this hour", async () => {
  const box = createSandbox({ writes: "open", lanes: [API] });
  const store = storeOf(box);
  const ref = refOf(box, "api");
  for (let cas = 0; cas < 99; cas++) {
    if (cas === 0) vi.setSystemTime(Date.now() - 2 * 3600_000);
    const annotations = authorChanges({ isShared: false }, {}, ["write", cas + 1], {
      by: "test-agent",
      agent: true,
      mode: "put",
    });
    await store.write(ref, new Map([["token", new Secret(`demo-${cas}`)]]), { cas, annotations });
    vi.useRealTimers();
  }
  expect(await writeMany(box.agent, 2)).toEqual([0, EXIT.queued]);
  expect([await undo(box), await stored(box, "api")]).toEqual([0, { token: "demo-0" }]);
});

describeWithServer("a long run of writes under open", (server) => {
  test("waits before it pushes out the version that undo restores", async () => {
    const good = { token: "demo-good" };
    const box = await boundedSandbox(server, { writes: "open", lanes: [API] }, { api: good });
    expect(await writeMany(box.bounded, 10)).toEqual([...Array(9).fill(0), EXIT.queued]);
    expect((await json(box.person(["review", "list", "--json"])))[0].reason).toContain(
      "push out version 1",
    );
    expect([await undo(box), await stored(box, "api")]).toEqual([0, good]);
  });

  test("keeps to a lower limit that has shown itself", async () => {
    const box = await serverSandbox(server, { writes: "open", lanes: [API] });
    await server.api("POST", `${box.mount}/config`, { max_versions: 3 });
    for (const token of "abcd")
      await server.api("POST", `${box.mount}/data/api`, { data: { token } });
    expect(await writeMany(box.agent, 3)).toEqual([0, 0, EXIT.queued]);
    expect([await undo(box), await stored(box, "api")]).toEqual([0, { token: "d" }]);
  });

  test.each([
    ["the mount", "config", 3, [0, 0, EXIT.queued]],
    ["the secret", "metadata/api", 3, [0, 0, EXIT.queued]],
    ["the mount", "config", 1, [EXIT.queued]],
  ])("keeps to the limit of %s, at %s, of %i", async (_, path, max_versions, statuses) => {
    const good = { token: "demo-good" };
    const box = await boundedSandbox(server, { writes: "open", lanes: [API] }, { api: good });
    await server.api("POST", `${box.mount}/${path}`, { max_versions });
    expect(await writeMany(box.bounded, statuses.length)).toEqual(statuses);
    expect([await undo(box), await stored(box, "api")]).toEqual([0, good]);
  });

  test("counts on little where it may not read the limit, until a person applies", async () => {
    const box = await serverSandbox(server, { name: "unread", writes: "open", lanes: [API] });
    await box.put("api", "demo-good");
    const env = server.env(await server.tokenWith(`${rulesOn(box.mount)}\n${RULES.everyone}`));
    const run = (args) => box.agent(args, { env });
    expect(await writeMany(run, 2)).toEqual([0, EXIT.queued]);
    await box.person(["policy", "apply"]);
    expect(await writeMany(run, 2)).toEqual([0, 0]);
  });

  test("goes on, and can be undone, where the agent created the secret", async () => {
    const box = await serverSandbox(server, { writes: "open", lanes: [API] });
    expect(await writeMany(box.agent, 11)).toEqual(Array(11).fill(0));
    expect([await undo(box), await stored(box, "api")]).toEqual([0, undefined]);
  });
});
