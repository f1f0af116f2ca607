import { expect, test } from "vitest";
import { approvedAfterEdit } from "../../src/rules/widening.js";
import { catalogOf, laneOf } from "./support.js";

const approved = catalogOf([laneOf()]);
const env = { KEY: "key", MORE: "more" };

function lanesApproved(before, after) {
  const named = new Set([after.id]);
  return approvedAfterEdit(approved, catalogOf(before), catalogOf([after]), named).lanes;
}

test("warden's own edit of a lane needs no approval", () => {
  expect(lanesApproved([laneOf()], laneOf({ env }))).toEqual([laneOf({ env })]);
});

test("warden's edit does not approve an edit by hand of the same lane", () => {
  const byHand = laneOf({ risk: "low" });
  expect(lanesApproved([byHand], { ...byHand, env })).toEqual(approved.lanes);
});

test("a lane that warden adds on the secret of one removed by hand needs approval", () => {
  expect(lanesApproved([], laneOf({ id: "again" }))).toEqual(approved.lanes);
});
