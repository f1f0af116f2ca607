import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { readBody } from "../../../src/session/filter/body.js";
import { block, ENDLESS_COPIES, frame, hex } from "../../os/zstd/support.js";

const read = (bytes: Buffer) =>
  readBody({ body: Readable.from([bytes]), headers: [["content-encoding", "zstd"]] });

test("a model request in zstd is unpacked", async () => {
  expect(String(await read(frame(17, block("raw", Buffer.from("{}")))))).toBe("{}");
});

test.each([
  ["asks for endless copies", ENDLESS_COPIES],
  ["asks for a window of 1 GiB", frame(30)],
  [
    "unpacks to 1 GiB",
    frame(17, ...Array(8192).fill(block("repeated", hex("20"), { size: 128 * 1024 }))),
  ],
])("a model request that %s is refused", async (_, bytes) => {
  await expect(read(bytes)).rejects.toThrow("damaged, or unpacks to over 128 MiB");
});
