import fc from "fast-check";
import { expect, test } from "vitest";
import { formsOf, partsOf } from "../../../src/mask/forms/forms.js";
import { screenFor } from "../../../src/mask/search/screen.js";
import { createSymbolReader } from "../../../src/mask/forms/symbols.js";
import { Secret } from "../../../src/model/secret.js";
import { letters, LOG } from "../support.js";

const { symbolic } = formsOf(
  partsOf([{ name: "A", secret: new Secret(`demo_${letters(30, "screen")}`) }]),
);
const screen = screenFor(symbolic, (form) => form.minimum);

test("ordinary output does not pass the screen", () => {
  expect(screen(LOG)).toBe(false);
});

test("every stretch that counts passes the screen, however it is spaced and escaped", () => {
  const reader = createSymbolReader();
  const gaps = fc.constantFrom(
    "",
    "",
    "",
    " ",
    "\n    ",
    "\\n",
    '\\"',
    "\\\\",
    "%20",
    "\x1b[1m",
    "&quot;",
  );
  const property = fc.property(
    fc.constantFrom(...symbolic),
    fc.nat(),
    fc.array(gaps, { minLength: 1, maxLength: 9 }),
    fc.nat(300),
    (form, at, spacing, lead) => {
      const start = at % (form.bytes.length - form.minimum + 1);
      const stretch = form.bytes.subarray(start, start + form.minimum);
      const written = [...stretch.toString()].map(
        (symbol, index) => symbol + spacing[index % spacing.length],
      );
      const text = Buffer.concat([
        LOG.subarray(0, lead),
        Buffer.from(written.join("")),
        LOG.subarray(0, lead % 20),
      ]);
      fc.pre(reader.read(text).includes(stretch));
      expect(screen(text)).toBe(true);
    },
  );
  fc.assert(property, { seed: 20_270_102, numRuns: 5000 });
});

test("a value outside ASCII passes the screen when it is escaped", () => {
  const forms = formsOf(partsOf([{ name: "A", secret: new Secret("密码秘密鍵") }])).symbolic;
  expect(screenFor(forms, (form) => form.minimum)(Buffer.from("\\u5bc6\\u7801\\u79d8"))).toBe(true);
});
