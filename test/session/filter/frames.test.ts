import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { asEvents, asFrames } from "../../../src/session/filter/frames.js";
import { frameOf } from "../../end-to-end/harnesses/support/bedrock.js";

async function* inPieces(bytes: Buffer, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

test("frames keep their data, however they are cut", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: "binary" })),
      fc.integer({ min: 1, max: 400 }),
      async (texts, size) => {
        const sent = [...texts, "a\u2028b\n"].map((text) => JSON.stringify({ text }));
        const frames = Buffer.concat(sent.map(frameOf));
        const again = await buffer(asFrames(asEvents(inPieces(frames, size))));
        const events = String(await buffer(asEvents(inPieces(again, size))));
        expect([...events.matchAll(/\ndata: ([^\n]*)/g)].map(([, data]) => data)).toEqual(sent);
      },
    ),
    { seed: 1, numRuns: 50 },
  ));

test.each<[string, (frame: Buffer) => Buffer]>([
  ["is cut off", (frame) => frame.subarray(0, -1)],
  ["has a changed byte", (frame) => frame.fill(0, 40, 41)],
  ["claims no length", (frame) => frame.fill(0, 0, 4)],
  ["claims 4 GiB", (frame) => frame.fill(255, 0, 4)],
])("a frame that %s ends the reply", async (_, damage) => {
  await expect(buffer(asEvents(inPieces(damage(frameOf("{}")), 99)))).rejects.toThrow("damaged");
});
