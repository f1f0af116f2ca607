import { expect, test, vi } from "vitest";
import { authorshipOf } from "../../src/rules/caller.js";
import { laneWaitsForSecret } from "../../src/rules/new-lanes.js";
import { becomesPublic, checkWriteAccess, waitForWrite } from "../../src/rules/writes.js";
import { agent, catalogOf, laneOf, person } from "./support.js";

test.each([
  [person, { isPlain: true, isSettled: false }, true],
  [person, { isPlain: true, isSettled: true }, false],
  [person, { isPlain: false, isSettled: false }, false],
  [agent, { isPlain: true, isSettled: false }, false],
])("a write by %j with %j makes the field public: %s", (caller, facts, expected) => {
  expect(becomesPublic(caller, facts)).toBe(expected);
});

test.each(["delete", "rollback"])("an agent's %s needs every lane on the secret", (action) => {
  const lane = laneOf();
  const beside = (keys) => ({
    caller: agent,
    lane,
    catalog: catalogOf([lane, laneOf({ id: "closed", agents: [], ...keys })]),
  });
  expect(() => checkWriteAccess(beside(), action)).toThrow("closed is granted to no agent");
  expect(() => checkWriteAccess(beside(), "put")).not.toThrow();
  expect(() => checkWriteAccess(beside({ status: "draft" }), action)).not.toThrow();
});

test("a person's write asks for no fact that only an agent's needs", async () => {
  const lane = laneOf();
  const writer = { caller: person, lane, catalog: catalogOf([]) };
  const intent = { lane, action: "put", mode: "put" };
  const find = vi.fn();
  expect(await waitForWrite(writer, intent, { version: 3 }, false, find)).toBeUndefined();
  expect(await laneWaitsForSecret(person, writer.catalog, lane, find)).toBeUndefined();
  expect(await authorshipOf(person, intent, find)).toEqual({
    by: "ann",
    agent: false,
    mode: "put",
  });
  expect(find).not.toHaveBeenCalled();
});
