import { randomBytes } from "node:crypto";
import { closeSync, openSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Input } from "../../src/scan/unpack/input.js";
import { unpack } from "../../src/scan/unpack/unpack.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import { ENDLESS_COPIES } from "../os/zstd/support.js";

const VALUE = "demo-Zk3vQ9xLm2Pw7RtY5bNc";
/** From the zstd program: 40,000 lines of `a line of log`, then `key=VALUE`. */
const ZSTD = Buffer.from(
  "KLUv/QRYtAAAcGEgbGluZSBvZiBsb2cKAQDv/5FPJUwAAAhuAQD8/zkQAkwAAAhmAQD8/zkQAkwAAAhnAQD8/zkQAj0BAPhsa2V5PWRlbW8tWmszdlE5eExtMlB3N1J0WTViTmMKAQB8Cx0IAfpL+/Q=",
  "base64",
);
const SKIPPABLE = Buffer.from("5a2a4d1803000000616263", "hex");
const GZIP = gzipSync(`${"a line of log\n".repeat(40_000)}key=${VALUE}\n`);

const joined = (...parts: (Buffer | string)[]) =>
  Buffer.concat(parts.map((part) => Buffer.from(part)));
const withBadByte = (bytes: Buffer, at: number) =>
  Buffer.from(bytes.map((byte, place) => (place === bytes.length + at ? ~byte : byte)));

async function scanned(content: Buffer) {
  const { agent, put, write } = createSandbox({
    lanes: [{ id: "api", path: "api", env: { A: "value" } }],
  });
  await put("api", VALUE);
  write("session", content);
  const results = [
    await agent(["scan", "session", "--json"]),
    await agent(["scan", "-", "--json"], { input: content }),
  ];
  return results.map(({ stdout, stderr, exitCode }) => ({
    lines: JSON.parse(stdout).map(({ line }) => line),
    stderr,
    exitCode,
  }));
}

test.each([
  ["gzip of several members", joined(GZIP, GZIP), [40_001, 80_002]],
  ["gzip with padding", joined(GZIP, Buffer.alloc(70_000)), [40_001]],
  ["large gzip", gzipSync(`${randomBytes(600_000).toString("hex")}\n${VALUE}`), [2]],
  [
    "zstd of several frames, some skippable",
    joined(SKIPPABLE, ZSTD, SKIPPABLE, ZSTD),
    [40_001, 80_002],
  ],
  ["gzip of something else", gzipSync(madeUp()), []],
])("reads %s, from a file or stdin", async (_, content, lines) => {
  const expected = { lines, stderr: "", exitCode: lines.length > 0 ? 9 : 0 };
  expect(await scanned(content)).toEqual([expected, expected]);
});

test.each([
  ["truncated gzip", GZIP.subarray(0, -6), "damaged"],
  ["gzip with a wrong checksum", withBadByte(GZIP, -6), "damaged"],
  ["gzip with text after it", joined(GZIP, "more text"), "damaged"],
  ["gzip with text after padding", joined(GZIP, "\0more text"), "damaged"],
  ["truncated zstd", joined(ZSTD, ZSTD.subarray(0, 20)), "damaged"],
  ["zstd with a wrong checksum", withBadByte(ZSTD, -1), "damaged"],
  ["zstd that asks for endless copies", joined(ZSTD, ENDLESS_COPIES), "damaged"],
  [
    "zstd that asks for 1 GiB",
    joined(ZSTD, Buffer.from("28b52ffd00a0010000", "hex")),
    "limit of 128 MiB",
  ],
])("searches %s as far as it goes, and names it", async (_, content, cause) => {
  const expected = {
    lines: [40_001],
    stderr: expect.stringMatching(`could not read .*${cause}`),
    exitCode: 9,
  };
  expect(await scanned(content)).toEqual([expected, expected]);
});

test("an archive inside an archive is unread", async () => {
  expect((await scanned(gzipSync(GZIP)))[0].stderr).toContain("could not read session: compressed");
});

test.each([
  ["gzip", gzipSync(Buffer.alloc(20e6))],
  ["zstd", joined(...Array(40).fill(ZSTD))],
] as const)("a %s bomb stops at the limit", async (format, bomb) => {
  const fd = openSync("/dev/null", "r");
  let size = 0;
  const problem = await unpack(format, new Input(fd, bomb), (bytes) => (size += bytes.length), 1e6);
  closeSync(fd);
  expect(problem).toContain("over the limit");
  expect(size).toBeLessThan(4e6);
});

test.each([
  ["cf", "b.gz"],
  ["czf", "b.gz"],
  ["cf", "b"],
])("a tar file (%s) is named if a member such as %s is compressed", async (flags, last) => {
  const box = createSandbox();
  for (const [name, content] of Object.entries({
    empty: "",
    a: randomBytes(700_001).toString("hex"),
    b: "text",
    "b.gz": GZIP,
  }))
    box.write(name, content);
  await box.run("tar", [flags, "all", "empty", "a", last]);
  const expected =
    last === "b"
      ? { exitCode: 0 }
      : { exitCode: 9, stderr: expect.stringContaining("a member of the tar file") };
  expect(await scanned(readFileSync(box.path("all")))).toMatchObject([expected, expected]);
});
