import fc from "fast-check";
import { expect, test } from "vitest";
import { Masker } from "../../src/mask/masker.js";
import { finderOf, letters, LOG, longestShown, mask, maskChunks, PAUSE } from "./support.js";

const settings = { seed: 20_270_102, numRuns: 150 };
const seeds = fc.nat().map(String);
/** Random letters with punctuation, quotes and escape openers thrown in. */
const values = fc
  .tuple(
    seeds,
    fc.array(fc.constantFrom(..."\"\\/+ =&<'%$!é\n", "", "%41", "\\n", "&lt;"), {
      minLength: 3,
      maxLength: 25,
    }),
  )
  .map(
    ([seed, marks]) =>
      marks.map((mark, at) => letters(4, seed + at) + mark).join("") + letters(4, seed),
  )
  // With both, it may be a list of pairs, whose names are no secret.
  .filter((value) => !(value.includes("=") && /\s/.test(value)));
const renderers = fc.constantFrom<(value: string) => string>(
  (value) => value,
  (value) => value.slice(1, 15),
  (value) => JSON.stringify(JSON.stringify(value)),
  (value) => encodeURIComponent(value),
  (value) => Buffer.from(`u:${value}`).toString("base64").replace(/.{20}/g, "$&\n> "),
  (value) => Buffer.from(value).toString("hex"),
  (value) => value.replace(/[a-h]/g, "\x1b[1m$&\x1b[0m"),
);
const filler = fc.oneof(
  fc.nat(9000).map((length) => LOG.subarray(0, length)),
  fc.constant(LOG),
  fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes)),
  fc
    .constantFrom("\\", "%", "&", "\x1b[", "\\u00", " ".repeat(5000))
    .map((text) => Buffer.from(text)),
);
const sizes = fc.array(
  fc.oneof(fc.integer({ min: 1, max: 20 }), fc.integer({ min: 1, max: 70_000 })),
  {
    minLength: 1,
  },
);

function cut(bytes: Buffer, lengths: number[]): Buffer[] {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
    chunks.push(bytes.subarray(at, at + lengths[chunks.length % lengths.length]));
  return chunks;
}

test("output is the same however the input is split, and holds no fragment", () => {
  const property = fc.property(
    values,
    fc.array(fc.tuple(filler, renderers), { maxLength: 5 }),
    sizes,
    (value, parts, lengths) => {
      const input = Buffer.concat(
        parts.flatMap(([before, render]) => [before, Buffer.from(render(value))]),
      );
      const finder = finderOf(value);
      const whole = maskChunks(finder, [input]);
      expect(maskChunks(finder, cut(input, lengths)).equals(whole)).toBe(true);
      for (const [, render] of parts) {
        const shown = longestShown(whole, render(value)).replace(/["\\]/g, "");
        expect(shown.length, shown).toBeLessThan(12);
      }
    },
  );
  fc.assert(property, settings);
});

test("a value is masked the same wherever the stream is cut through it", () => {
  const value = letters(40, "cut");
  const finder = finderOf(value);
  const text = `${value.slice(0, 5)}\n| ${value.slice(5, 20)}\x1b[1m${value.slice(20)}\n`;
  const input = Buffer.concat([LOG.subarray(0, 5000), Buffer.from(text), LOG.subarray(0, 5000)]);
  const whole = maskChunks(finder, [input]);
  for (let at = 4990; at < 7150; at += at < 5070 || at > 7030 ? 1 : 97)
    expect(maskChunks(finder, cut(input, [at, 1e5])).equals(whole)).toBe(true);
});

test("input without a secret comes through byte for byte, pauses or not", () => {
  const property = fc.property(
    values,
    fc.array(filler, { maxLength: 5 }),
    sizes,
    (value, parts, lengths) => {
      const input = Buffer.concat(parts);
      const chunks = cut(input, lengths).flatMap((chunk, at) =>
        at < 50 ? [chunk, PAUSE] : [chunk],
      );
      expect(maskChunks(finderOf(value, "48213"), chunks).equals(input)).toBe(true);
    },
  );
  fc.assert(property, settings);
});

test("a JSON string stays valid, whatever piece of a value it holds", () => {
  const property = fc.property(
    values,
    fc.nat(20),
    fc.nat(60),
    fc.constantFrom("", "\\", '"', "\x01", "\n"),
    (value, start, length, edge) => {
      const document = JSON.stringify({
        text: edge + value.slice(start, start + 12 + length) + edge,
        next: 1,
      });
      expect(JSON.parse(mask(document, value)).next).toBe(1);
      const nested = JSON.parse(mask(JSON.stringify(document), value));
      if (edge === "") expect(JSON.parse(nested).next).toBe(1);
    },
  );
  fc.assert(property, { ...settings, numRuns: 1000 });
});

test("however slowly a value is written, at most 7 of its characters show", () => {
  const property = fc.property(
    values.map((value) => value.replaceAll("\n", "")),
    fc.integer({ min: 1, max: 9 }),
    (value, size) => {
      const chunks = cut(Buffer.from(value), [size]).flatMap((chunk) => [chunk, PAUSE]);
      const shown = maskChunks(finderOf(value), chunks)
        .toString()
        .replaceAll("[warden:masked A]", "");
      expect(shown.length, shown).toBeLessThanOrEqual(7);
    },
  );
  fc.assert(property, settings);
});

const slowly = (text: string, value = "48q1X") =>
  maskChunks(
    finderOf(value),
    [...text].flatMap((c) => [c, PAUSE]),
  ).toString();

test.each([
  ["n##zz", "n%23%23zz", ""],
  ["a<b>cd", "a&lt;b&gt;cd", ""],
  ["CioV5", "Ci\x1b[KoV5", ""],
  ["CioV5", btoa("CioV5"), "Q"],
  ["CioV5", "43696f5635", "4"],
])(
  "no character of the short value %s shows when it is written slowly as %j",
  (value, written, shown) => {
    expect(slowly(`${written}\n`, value)).toBe(`${shown}[warden:masked A]\n`);
  },
);

test("a pause inside an escape does not let the rest of a value out", () => {
  const value = letters(20, "escape");
  const written = Buffer.from(value).toString("hex").replace(/../g, "%$&");
  expect(slowly(written, value).replaceAll("[warden:masked A]", "")).toBe(written.slice(0, 23));
});

test("a short value does not hold up a prompt or line that ends like its opening", () => {
  for (const text of ["line 48\n", "pin 4 ", "item x48"]) {
    const masker = new Masker(finderOf("48q1X"));
    expect(Buffer.concat([masker.write(Buffer.from(text)), masker.pause()]).toString()).toBe(text);
  }
});

test("none of a short value shows, however slowly it is written", () => {
  expect(slowly("pin 48q1X\n")).toBe("pin [warden:masked A]\n");
  expect(slowly("pin 48q1X0\n")).toBe("pin 48q1X0\n");
});

test("a pause releases a prompt, and the line that a value ends", () => {
  const value = `demo-${letters(20, "prompt")}`;
  const masker = new Masker(finderOf(value));
  const answer = (text: string) =>
    Buffer.concat([masker.write(Buffer.from(text)), masker.pause()]).toString();
  expect(answer("Name of the demo")).toBe("Name of the demo");
  expect(answer(`: ${value}\n`)).toBe(": [warden:masked A]\n");
  expect(answer(`${value.slice(0, 8)}`)).toBe("");
  expect(answer(`${value.slice(8)} $ `)).toBe("[warden:masked A] $ ");
});
