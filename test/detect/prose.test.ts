import fc from "fast-check";
import { expect, test } from "vitest";
import { withPlainWordsOnly } from "../../src/detect/prose.js";
import { filledIn } from "./labelled.js";

test.each([
  "printed by a failing test",
  "a colleague's laptop was lost (see INC-2041, #18); it's in logs/build.log since 2026-03-01 14:30",
  "echoed by `npm publish --verbose` in v2.4.1, on https://ci.example.com",
  "im Protokoll veröffentlicht, ログに出力された",
  "saw [removed], twice",
  "see https://github.com/example/shop/actions/runs/9182736450",
])("%j stays as it is", (text) => {
  expect(withPlainWordsOnly(text)).toBe(text);
});

test.each([
  "hunter2",
  "48213977",
  "admin:tigerlily",
  "KEY=tigerlily",
  "P@ssw0rd",
  "correct-horse-battery-staple",
  "postgres://app:tigerlily@db/shop",
  "https://hooks.example.com/services/<alnum:24>",
  "ghp_<alnum:36>",
  "<uuid>",
  "<hex:32>",
  "<base64:44>",
])("%s is removed", (template) => {
  expect(withPlainWordsOnly(`saw '${filledIn(template)}', twice`)).toBe("saw '[removed]', twice");
});

test("no generated key is left", () => {
  const key = fc.uint8Array({ minLength: 12, maxLength: 48 }).map((bytes) => Buffer.from(bytes));
  fc.assert(
    fc.property(
      fc.noBias(key),
      fc.constantFrom("hex", "base64", "base64url"),
      (bytes, encoding) => {
        expect(withPlainWordsOnly(`saw ${bytes.toString(encoding)}`)).toBe("saw [removed]");
      },
    ),
    { seed: 12, numRuns: 2000 },
  );
});
