import { expect, test } from "vitest";
import { failureOf, parse } from "./support.js";

const CLEAN = `version: 1
lanes:
  - id: "007"
    title: 本番の鍵
    risk: high
    path: ci/npm
    env:
      PIN: "1.10"
`;
const CANARY = "Zx9Qw7Lm2Pv5Rt8Kd3Hs";

test.each([
  ["a byte-order mark", `\ufeff${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["document markers", `---\n${CLEAN}...\n`],
  ["a closing ---", `${CLEAN}---\n`],
  ["no final line end", CLEAN.trimEnd()],
  ["risk: High", CLEAN.replace("high", "High")],
  ["a numeric-looking id and field", CLEAN.replaceAll('"', "")],
  ["anchors", CLEAN.replace("risk: high", "<<: &base { risk: high }").replace("path:", "path: &p")],
  [
    "a top-level x- key that holds anchors",
    `x-base: &base { risk: high }\n${CLEAN.replace("risk: high", "<<: *base")}`,
  ],
  [
    "JSON",
    JSON.stringify(
      {
        version: 1,
        lanes: [{ id: "007", title: "本番の鍵", path: "ci/npm", env: { PIN: "1.10" } }],
      },
      null,
      "\t",
    ),
  ],
])("%s gives the same catalog", (_, text) => {
  expect(parse(text)).toEqual(parse(CLEAN));
  expect(parse(text).lanes[0]).toMatchObject({ id: "007", env: { PIN: "1.10" } });
});

const bomb = Array.from(
  { length: 30 },
  (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`,
).join("\n");

test.each([
  ["a tab", CLEAN.replace("    path", "\tpath"), /:6: a tab/],
  ["a repeated key", `${CLEAN}    path: ${CANARY}\n`, /:9: a key is repeated/],
  ["a repeated id", `${CLEAN}  - { id: 007, route: x }\n`, /:9: duplicate id: line 3/],
  ["an unknown key", `${CLEAN}    value: ${CANARY}\n`, /:9: unknown key value/],
  ["an x- key with no anchor", `x-writes: locked\n${CLEAN}`, /:1: unknown key x-writes/],
  ["no version", CLEAN.replace("version: 1\n", ""), /:1: version is missing/],
  ["a null path", CLEAN.replace("ci/npm", "null"), /:6: path must be/],
  ["a secret as a key", `${CLEAN}    ${CANARY}: x\n`, /:9: unknown key$/],
  ["an unknown risk", CLEAN.replace("high", CANARY), /:5: risk must be high or low/],
  ["an open quote", `${CLEAN}    owner: "${CANARY}\n`, /:(9|10): a quote/],
  ["a hijacking variable", CLEAN.replace("PIN", "LD_PRELOAD"), /:8: env may not set LD_PRELOAD/],
  ["a path that climbs", CLEAN.replace("ci/npm", "../sys"), /:6: path must be/],
  ["no path", CLEAN.replace("    path: ci/npm\n", ""), /:3: .* neither path nor route/],
  ["a newer version", CLEAN.replace("1", "2"), /:1: version .* newer warden/],
  ["a server address", `address: https://example.com\n${CLEAN}`, /:1: unknown key address/],
  [
    "another tool's file",
    "apiVersion: backstage.io/v1alpha1\nkind: Component\n",
    /not a warden catalog/,
  ],
  [
    "another tool's file of several documents",
    "kind: Component\n---\nkind: API\n",
    /:2: a second YAML document/,
  ],
  ["an empty file", "", /is empty/],
  ["a no-break space", CLEAN.replace("path: ", "path:\u00a0"), /:6: a no-break space/],
  ["a Markdown fence", `\`\`\`yaml\n${CLEAN}`, /:1: a Markdown fence/],
  ["CR line ends", CLEAN.replaceAll("\n", "\r"), /CR alone/],
  [
    "a merge conflict",
    `${CLEAN}<<<<<<< HEAD\n  - { id: a, route: x }\n=======\n>>>>>>> main\n`,
    /:9: .*merge conflict/,
  ],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), /not UTF-8/],
  ["Latin-1", Buffer.from(CLEAN.replace("本番の鍵", "Clé"), "latin1"), /not UTF-8/],
  ["an alias bomb", `x-0: &a0 x\n${bomb}\n${CLEAN}`, /limit of 1000000/],
  ["an alias of itself", `${CLEAN}    keywords: &k [*k]\n`, /:9: an alias has no anchor/],
  ["deep nesting", `${CLEAN}    keywords: ${"[".repeat(100_000)}`, /nest/],
])("%s gets its cause, and no value", (_, text, cause) => {
  const error = failureOf(() => parse(text));
  expect(error).toMatchObject({ code: "catalog", message: expect.stringMatching(cause) });
  expect(error.message + error.hint).not.toContain(CANARY);
});

test("null and ~ are blank unless they are quoted", () => {
  const ownerOf = (written) => parse(`${CLEAN}    owner: ${written}\n`).lanes[0].owner;
  expect(["", "~", "null", '"null"'].map(ownerOf)).toEqual(["", "", "", "null"]);
});

test("one high lane makes every lane on its secret high", () => {
  const more =
    "  - { id: a, risk: low, path: /ci/npm/, env: { A: a } }\n  - { id: b, risk: low, path: b, env: { A: a } }\n";
  expect(parse(CLEAN + more).lanes.map(({ risk }) => risk)).toEqual(["high", "high", "low"]);
});
