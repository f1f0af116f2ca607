import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse as typedYaml } from "yaml";
import { editorSchema } from "../../scripts/schema.js";
import { parse } from "./support.js";

const shipped = JSON.parse(readFileSync("catalog.schema.json", "utf8"));
const validate = new Ajv().compile(shipped);
const editorAccepts = (text: string) => validate(typedYaml(text, { merge: true }));
const withLane = (keys: string) =>
  `version: 1\nlanes:\n  - { id: 7, path: p, env: { A: 1 }, ${keys} }\n`;

test("catalog.schema.json is current; `npx tsx scripts/schema.ts` rewrites it", () => {
  expect(shipped).toEqual(editorSchema());
});

test.each([
  readFileSync("catalog.yaml", "utf8"),
  "version: 1\nlanes:\n",
  "version: 1\nx-base: &base { owner: a }\nlanes: []\n",
  withLane("risk: High, keywords: [2024, true]"),
  withLane("lock: { approvals: 2, checksum: true }, interim: { owner: a, until: 2030-01-31 }"),
])("an editor accepts what warden does (%#)", (text) => {
  expect(parse(text).file).toBe("catalog.yaml");
  expect(editorAccepts(text)).toBe(true);
});

test.each(["risk: medium", "riks: low", "keywords: npm", "interim: { owner: a }"])(
  "both reject %s",
  (keys) => {
    expect(() => parse(withLane(keys))).toThrow();
    expect(editorAccepts(withLane(keys))).toBe(false);
  },
);
