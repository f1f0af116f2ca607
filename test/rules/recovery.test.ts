import { expect, test } from "vitest";
import { planSecret, rollbackTarget } from "../../src/rules/recovery.js";

const AT = "2027-01-02T00:00:00Z";
const AUTHORS = {
  agent: { agent: true, by: "claude", at: AT },
  import: { agent: true, by: "claude", at: AT, mode: "import" },
  person: { agent: false, by: "ada", at: AT },
};

/** Each version is its writer, its state, and who deleted it. */
function historyOf(...lines: string[]) {
  const words = lines.map((line) => line.split(" "));
  return {
    versions: words.map(([, state = "readable"], at) => ({
      version: at + 1,
      state,
      createdAt: AT,
    })),
    currentVersion: lines.length,
    taint: { state: "clean" },
    authorOf: (action, version) => AUTHORS[words[version - 1][action === "write" ? 0 : 2]],
  };
}

test.each([
  [["person", "agent"], "restore v1", "rollback"],
  [["person deleted person", "agent"], "it was deleted before", "delete"],
  [["person deleted person", "agent deleted agent"], "deleted again", undefined],
  [["person deleted", "agent"], "before its writes is deleted", "stuck"],
  [["person destroyed agent", "agent"], "before its writes is destroyed", "stuck"],
  [["person", "import"], "`warden rollback` takes it out", undefined],
])("undo after %j says: %s", (lines, words, outcome) => {
  const plan = planSecret(historyOf(...lines), { agent: "claude", since: 0 });
  expect(plan.detail).toContain(words);
  expect(plan.isStuck ? "stuck" : plan.revert?.change.action).toBe(outcome);
});

test("a rollback says why it has nothing to restore", () => {
  const lane = { id: "api" };
  expect(() => rollbackTarget(lane, historyOf("person"))).toThrow("no earlier version");
  const pruned = historyOf("person", "person", "person");
  pruned.versions.shift();
  expect(() => rollbackTarget(lane, pruned, 1)).toThrow("no longer has version 1");
  expect(() => rollbackTarget(lane, pruned, 4)).toThrow("has no version 4");
});
