import fc from "fast-check";
import { expect, test } from "vitest";
import { createSymbolReader } from "../../../src/mask/forms/symbols.js";

test("reading by pairs gives the same symbols as reading by bytes", () => {
  const fast = createSymbolReader(0);
  const plain = createSymbolReader(Infinity);
  const scraps = [
    "\\",
    "%",
    "&",
    "\x1b",
    "\x1b[",
    "[",
    "n",
    "u00e9",
    "x5c",
    "25",
    "amp;",
    "134",
    "e",
    "1;31",
    "m",
    "0".repeat(30),
  ];
  const pieces = fc.oneof(
    fc.constantFrom(...scraps).map((scrap) => Buffer.from(scrap)),
    fc.uint8Array({ maxLength: 40 }),
  );
  const property = fc.property(
    fc.array(pieces, { minLength: 1, maxLength: 60, size: "max" }),
    (parts) => {
      const text = Buffer.concat(parts);
      expect(fast.read(text).toString("latin1")).toBe(plain.read(text).toString("latin1"));
    },
  );
  fc.assert(property, { seed: 20_270_102, numRuns: 3000 });
});
