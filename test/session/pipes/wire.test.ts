import { expect, test } from "vitest";
import { messageReader } from "../../../src/session/pipes/wire.js";

test("a line with no end is refused before it fills the parent's memory", () => {
  const read = messageReader(() => undefined);
  const mebibyte = Buffer.alloc(2 ** 20, " ");
  expect(() => {
    for (let sent = 0; sent < 1024; sent++) read(mebibyte);
  }).toThrow("too long");
});
