import { expect, test } from "vitest";
import { parseAs } from "../../../src/stores/ledger/schema.js";

const REQUEST = {
  v: 1,
  variable: "API_KEY",
  lane: "app",
  by: "claude",
  agent: true,
  at: "2030-01-31T09:00:00.000Z",
  message: "for the checkout page",
};

test("a stored request is read back", () => {
  const json = JSON.stringify({ ...REQUEST, file: "web/.env.local" });
  expect(parseAs("request", json)).toMatchObject({ variable: "API_KEY", file: "web/.env.local" });
});

test.each([
  { v: 2 },
  { variable: "NODE_OPTIONS" },
  { variable: "A B" },
  { file: "../.env" },
  { file: "/etc/.env" },
  { file: ".bashrc" },
])("a stored request with %j is ignored", (change) => {
  expect(parseAs("request", JSON.stringify({ ...REQUEST, ...change }))).toBeUndefined();
});

test.each(["", "{", "null", "1", "[]"])("the text %j is no record", (text) => {
  expect(parseAs("request", text)).toBeUndefined();
});
