import { expect, test } from "vitest";
import { applyingHosts, planRebinding, routesToRecord } from "../../src/rules/hosts.js";
import { agent, catalogOf, laneOf, person } from "./support.js";

const RECORD = [[["key"], ["a.example.com"]]];

test("binding through one lane does not record a host that another lane was edited to ask for", () => {
  const lane = laneOf();
  const edited = laneOf({ id: "other", hosts: ["a.example.com", "unapproved.example.com"] });
  const routes = routesToRecord(lane, [lane, edited], "key", ["b.example.com"], RECORD);
  expect(routes.flatMap(({ hosts }) => hosts).sort()).toEqual(["a.example.com", "b.example.com"]);
});

test("only a person's bind changes the applied limits, and only for its field", () => {
  const destinations = [{ hosts: ["b.example.com"] }];
  const limits = { risk: "high", hosts: RECORD };
  const changed = { risk: "high", hosts: [...RECORD, [["other"], ["b.example.com"]]] };
  expect(planRebinding(person, "other", destinations).ofApplied(limits)).toEqual(changed);

  const { ofApplied, ofCopy } = planRebinding(agent, "other", destinations);
  expect(ofApplied).toBeUndefined();
  expect(ofCopy(limits)).toEqual(changed);
});

test.each([
  [person, "openbao", { hosts: RECORD }],
  [person, "local", undefined],
  [agent, "openbao", undefined],
])("a write by %j to the %s store applies %j", (caller, store, applied) => {
  const lane = laneOf();
  const change = applyingHosts({ caller, lane, catalog: catalogOf([lane], { store }) }, RECORD);
  expect(change?.({})).toEqual(applied);
});
