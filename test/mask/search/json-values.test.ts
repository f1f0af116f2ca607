import fc from "fast-check";
import { expect, test } from "vitest";
import { finderOf, letters, mask, maskChunks } from "../support.js";

const PIN = 48213977;
const MARKER = "[warden:masked A]";
const json = JSON.stringify;

test.each([
  [`{"pin":${PIN}}`, '{"pin":"#"}'],
  [`[${PIN},1,-${PIN}.5e3]`, '["#",1,"#"]'],
  [`{"n": 1${PIN}0, "list": [\n  1,\n  ${PIN}\n]}`, '{"n": "#", "list": [\n  1,\n  "#"\n]}'],
  [`{"text":"pin: ${PIN}, [${PIN}]"}`, '{"text":"pin: #, [#]"}'],
  [`{"text":":${PIN},"}`, '{"text":":#,"}'],
  [json({ text: `{"pin":${PIN}}` }), json({ text: '{"pin":"#"}' })],
  [json({ text: `[${PIN}]` }), json({ text: '["#"]' })],
  [`pin=${PIN}, (${PIN}) a,${PIN},b\n${PIN}\n`, "pin=#, (#) a,#,b\n#\n"],
])("%s is masked as %s", (text, expected) => {
  expect(mask(text, String(PIN)).replaceAll(MARKER, "#")).toBe(expected);
});

test("JSON stays valid at every level, wherever a number is masked in it", () => {
  const scraps = fc.constantFrom("a", ":", ",", " ", '"', "\\", "\n", "{", "[", "]", String(PIN));
  const strings = fc.array(scraps, { maxLength: 5 }).map((each) => each.join(""));
  const { document } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(PIN, -PIN, PIN * 10 + 0.5, 7, null),
      strings,
      tie("document"),
    ),
    document: fc.oneof(
      fc.array(tie("value"), { maxLength: 4 }),
      fc.dictionary(strings, tie("value"), { maxKeys: 4 }),
    ),
  }));
  const finder = finderOf(String(PIN));
  const property = fc.property(document, fc.nat(2), fc.nat(2), (data, indent, nesting) => {
    let text = json(data, null, indent);
    for (let level = 0; level < nesting; level++) text = json({ text });
    let output = maskChunks(finder, [text]).toString();
    expect(output).not.toContain(String(PIN));
    for (let level = 0; level < nesting; level++) output = JSON.parse(output).text;
    expect(typeof JSON.parse(output)).toBe("object");
  });
  fc.assert(property, { seed: 20_270_102, numRuns: 2000 });
});

test.each([0, 2])("bytes in a JSON array leave it valid, at an indent of %d", (indent) => {
  const value = letters(30, "bytes");
  const output = mask(json(Buffer.from(`<${value}>`), null, indent), value);
  expect(JSON.parse(output).data).toEqual([60, MARKER, 62]);
});

test.each([
  '{"username":"ci","password":"Hq7ZbKd93LmXw2Pv"}',
  '{"ci": "Hq7ZbKd93LmXw2Pv"}',
  JSON.stringify({ out: '{"username":"ci","password":"Hq7ZbKd93LmXw2Pv"}' }),
])("a login that is known as user:password leaves %s valid", (text) => {
  const output = maskChunks(finderOf(json({ auth: btoa("ci:Hq7ZbKd93LmXw2Pv") })), [
    text,
  ]).toString();
  expect(output).not.toContain("Hq7ZbKd9");
  expect(JSON.parse(JSON.parse(output).out ?? output)).toBeTypeOf("object");
});
