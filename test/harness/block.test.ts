import fc from "fast-check";
import { format } from "prettier";
import { describe, expect, test } from "vitest";
import { checkBlockManifest } from "../../scripts/check-block.js";
import {
  addBlock,
  CURRENT,
  digest,
  findBlock,
  removeBlock,
  upgradeBlock,
} from "../../src/harness/block/block.js";
import { marker } from "../../src/model/marker.js";

const find = (text, edition = CURRENT) => findBlock(text, "AGENTS.md", edition);

/** The release after this one. */
const text = `${CURRENT.text}One more rule.\n`;
const version = CURRENT.version + 1;
const NEXT = { version, text, manifest: [...CURRENT.manifest, { version, digest: digest(text) }] };

test("removal restores any file, also after an upgrade", () => {
  const pieces = fc.array(
    fc.constantFrom("\n", "\r\n", "\r", " ", "# Notes", "\xef\xbb\xbf", "\xe9", "-->"),
  );
  const files = fc.option(
    pieces.map((picked) => picked.join("")),
    { nil: undefined },
  );
  fc.assert(
    fc.property(files, (original) => {
      const installed = addBlock(original);
      expect(removeBlock(find(installed))).toBe(original);
      const upgraded = find(upgradeBlock(find(installed, NEXT), NEXT), NEXT);
      expect(upgraded.version).toBe(version);
      expect(removeBlock(upgraded)).toBe(original);
    }),
    { seed: 7, numRuns: 1000 },
  );
});

test.each([
  [undefined, "Above\n", "Below\n", "Above\nBelow\n"],
  ["Mine\n", "Above\n", "\nBelow\n", "Above\nMine\n\nBelow\n"],
  ["Mine", "", "Below", "Mine\nBelow"],
])(
  "removal from %j keeps what was written around the block",
  (original, above, below, expected) => {
    expect(removeBlock(find(above + addBlock(original) + below))).toBe(expected);
  },
);

test("a block survives other line ends, a lost final newline, a byte order mark and a formatter", async () => {
  const installed = addBlock("# Mine\n");
  expect(removeBlock(find(installed.replaceAll("\n", "\r\n")))).toBe("# Mine\r\n");
  expect(removeBlock(find(installed.trimEnd()))).toBe("# Mine\n");
  expect(removeBlock(find(`\xef\xbb\xbf${addBlock(undefined)}`))).toBeUndefined();
  expect(await format(installed, { parser: "markdown" })).toBe(installed);
});

describe("fails closed on", () => {
  const intact = addBlock("Mine\n");
  const edited = CURRENT.text.replace("Prefer this.", "Avoid this.");
  const selfConsistent = addBlock("Mine\n", { ...CURRENT, text: edited });
  test.each([
    ["an edited body", intact.replace(CURRENT.text, () => edited), /has been edited/],
    ["a marker that only agrees with itself", selfConsistent, /does not know/],
    [
      "a forged content digest",
      selfConsistent.replace(digest(edited), digest(CURRENT.text)),
      /has been edited/,
    ],
    [
      "a changed original state",
      intact.replace("original=present", "original=absent"),
      /altered marker/,
    ],
    ["a newer block", addBlock("", NEXT), /does not know/],
    [
      "a known digest under another version",
      addBlock("", { ...CURRENT, version: 99 }),
      /does not know/,
    ],
    ["two blocks", intact + intact, /doubled/],
    ["a second end", `${intact}<!-- warden:end -->\n`, /doubled/],
    ["no end", intact.replace("<!-- warden:end -->", ""), /malformed/],
    ["no beginning", intact.replace(/<!-- warden:begin.*/, ""), /malformed/],
    ["a short digest", intact.replace(/(content=sha256:)../, "$1"), /malformed/],
    ["text on the marker's line", intact.replace("end -->", "end --> and more"), /malformed/],
  ])("%s", (_, altered, cause) => expect(() => find(altered)).toThrow(cause));
});

test("the block is ASCII and shows the real mask marker", () => {
  expect(CURRENT.text).toMatch(/^[\n -~]+$/);
  expect(CURRENT.text).toContain(marker("NAME"));
});

describe("the build", () => {
  const committed = CURRENT.manifest
    .map((pair) => `{ version: ${pair.version}, digest: "${pair.digest}" }`)
    .join();
  test("passes as it is, and with a release added", () => {
    expect(() => checkBlockManifest()).not.toThrow();
    expect(() => checkBlockManifest(NEXT, committed)).not.toThrow();
  });
  test("fails when only the text changes", () => {
    expect(() => checkBlockManifest({ ...CURRENT, text }, "")).toThrow(digest(text));
  });
  test("fails when the previous pair is dropped or overwritten", () => {
    expect(() => checkBlockManifest({ ...NEXT, manifest: NEXT.manifest.slice(-1) }, "")).toThrow(
      /every version/,
    );
    const manifest = [
      ...CURRENT.manifest.slice(0, -1),
      { version: CURRENT.version, digest: digest(text) },
    ];
    expect(() => checkBlockManifest({ ...CURRENT, text, manifest }, committed)).toThrow(
      /changed or dropped/,
    );
  });
});
