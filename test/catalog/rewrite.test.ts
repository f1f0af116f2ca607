import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { rewrite } from "../../src/catalog/rewrite.js";
import { blockItem, flow } from "../../src/yaml/render.js";
import { failureOf, parse } from "./support.js";

const edit = (text: string, change) =>
  rewrite(Buffer.from(text), "catalog.yaml", change).bytes.toString();
const NEW = { id: "new", path: "p", env: { A: "a" } };

const BLOCK = `# top
version: 1
lanes: # all of them
  # first
  - id: a # why
    path: a
    env:
      A: a # field

  - status: draft
    id: b
    route: |
      far away
    proposed:
      by: bot
      at: 2030-01-01T00:00:00Z
      reason: overlap
# between
store: local # last
`;

const LAYOUTS = {
  block: BLOCK,
  windows: `\ufeff---\n${BLOCK}...`.replaceAll("\n", "\r\n"),
  unindented:
    "version: 1\nlanes:\n- id: a\n  path: a\n  env: {A: a}\n-\n  id: b\n  route: x\n  status: draft",
  "flow lanes":
    "version: 1\nlanes:\n    -   {id: a, path: a, env: {A: a}, public: []}\n    -   {id: b, status: draft, route: x}\n",
  json: JSON.stringify(
    {
      version: 1,
      lanes: [
        { id: "a", path: "a", env: { A: "a" } },
        { id: "b", route: "x", status: "draft" },
      ],
    },
    null,
    2,
  ),
};

describe.each(Object.entries(LAYOUTS))("a catalog laid out as %s", (_, text) => {
  const lanesAfter = (change) => parse(edit(text, change)).lanes;
  test("gains a lane, and is as before once it goes", () => {
    const added = edit(text, { add: [NEW] });
    expect(parse(added).lanes.map(({ id }) => id)).toEqual(["a", "b", "new"]);
    expect(edit(added, { remove: new Set(["new"]) }).trimEnd()).toBe(text.trimEnd());
  });
  test("has a draft published", () =>
    expect(Object.keys(lanesAfter({ publish: new Set(["b"]) })[1]).sort()).toEqual([
      "id",
      "risk",
      "route",
    ]));
  test("loses its first lane", () =>
    expect(lanesAfter({ remove: new Set(["a"]) })).toMatchObject([{ id: "b" }]));
  test("loses every lane", () => expect(lanesAfter({ remove: new Set(["a", "b"]) })).toEqual([]));
  test("gains variables", () => {
    const [lane] = lanesAfter({
      change: new Map([["a", { env: { A: "a", B: "b" }, public: ["b"] }]]),
    });
    expect(lane).toMatchObject({ env: { A: "a", B: "b" }, public: ["b"] });
  });
});

test("an edit keeps comments, order and line ends", () => {
  const added = edit(LAYOUTS.windows, { add: [NEW] });
  const lane = "\r\n  - id: new\r\n    path: p\r\n    env:\r\n      A: a\r\n";
  expect(added).toBe(LAYOUTS.windows.replace("# between", `${lane}# between`));
});

test.each([
  "lanes: []",
  "lanes: [] # none\nstore: local\n",
  "lanes:\n",
  "lanes:",
  "lanes: # none\n# yet\nstore: local\n",
])("%j gains its first lane", (rest) => {
  const added = edit(`version: 1\n${rest}`, { add: [NEW] });
  expect(parse(added).lanes).toMatchObject([NEW]);
  expect(added.match(/#.*/g)).toEqual(rest.match(/#.*/g));
});

test("an edit that would reach another lane through an anchor is refused", () => {
  const text =
    "version: 1\nlanes:\n  - &a { id: a, route: x, status: draft }\n  - { <<: *a, id: b }\n";
  for (const change of [
    { publish: new Set(["a"]) },
    { publish: new Set(["b"]) },
    { remove: new Set(["a"]) },
  ]) {
    expect(failureOf(() => edit(text, change)).message).toContain("anchor");
  }
});

test("any text stays text", () => {
  const text = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.string({ minLength: 1 }));
  const property = fc.property(text, text, (title, word) => {
    const entry = { id: "a", title, keywords: [word], path: "p", env: { A: word } };
    for (const lanes of [blockItem(entry).join("\n"), `- ${flow(entry)}`]) {
      expect(parse(`version: 1\nlanes:\n${lanes}\n`).lanes).toMatchObject([entry]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
