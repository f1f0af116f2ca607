import { isUtf8 } from "node:buffer";
import { generateKeyPairSync } from "node:crypto";
import { appendFileSync, chmodSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { blank } from "../../src/scan/redact/blank.js";
import { rewrite } from "../../src/scan/redact/rewrite.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import { describeEachStore } from "../support/server.js";

const filler = (length: number) => "".padEnd(length, "xWARDENx");

async function withLanes(values: Record<string, string>, sandboxFor = createSandbox) {
  const lanes = Object.keys(values).map((id) => ({ id, path: id, env: { VALUE: "value" } }));
  const sandbox = await sandboxFor({ lanes });
  for (const [id, value] of Object.entries(values)) await sandbox.put(id, value);
  return sandbox;
}

describeEachStore("scan --redact", (sandboxFor) => {
  test("overwrites every form in place, after marking, and only for a person", async () => {
    const key = generateKeyPairSync("ec", { namedCurve: "P-256" })
      .privateKey.export({ type: "pkcs8", format: "pem" })
      .toString();
    const values = {
      token: madeUp(),
      key,
      odd: 'pä"ss\\wörd,{😀}:9Xk2Lq7v',
      number: "4821397755120934",
      pin: "4821",
    };
    const { person, agent, write, read, path } = await withLanes(values, sandboxFor);
    const records = [
      {
        out: `é${values.token}é`,
        cut: values.token.slice(0, 14),
        basic: btoa(`user:${values.token}`),
      },
      {
        filler: "a line of log ".repeat(18_850),
        out: key,
        nested: JSON.stringify({ key, odd: values.odd }),
      },
      { odd: values.odd, number: Number(values.number), port: 4821 },
    ];
    const jsonl = records.map((record) => `${JSON.stringify(record)}\n`).join("");
    write("logs/a.jsonl", jsonl);
    write("logs/b.txt", `before\n${key}${values.odd}\nafter\n`);
    chmodSync(path("logs/a.jsonl"), 0o640);
    const { ino, mode, size } = statSync(path("logs/a.jsonl"));

    expect(await agent(["scan", "logs", "--redact"])).toMatchObject({ exitCode: 7, stdout: "" });
    expect(read("logs/a.jsonl")).toBe(jsonl);
    expect((await person(["taint"])).exitCode).toBe(0);

    const { stderr, exitCode } = await person(["scan", "logs", "--redact"]);
    expect(stderr).toContain("overwrote values in 2 files");
    expect(stderr).not.toContain("left a hit");
    expect(exitCode).toBe(9);
    expect(statSync(path("logs/a.jsonl"))).toMatchObject({ ino, mode, size });
    const [first, second, third] = read("logs/a.jsonl")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(first).toMatchObject({ out: `é${filler(values.token.length)}é`, cut: filler(14) });
    const blankKey = /^-----BEGIN PRIVATE KEY-----[xWARDEN\n]+-----END PRIVATE KEY-----\n$/;
    expect(second.out).toMatch(blankKey);
    expect(JSON.parse(second.nested)).toEqual({
      key: expect.stringMatching(blankKey),
      odd: expect.stringMatching(/^(xWARDENx)+[xWARDEN]{0,7}$/),
    });
    expect(third).toEqual({
      odd: expect.stringMatching(/^(xWARDENx)+[xWARDEN]{0,7}$/),
      number: 1111111111111111,
      port: 4821,
    });
    expect(read("logs/b.txt")).toMatch(
      /^before\n-.*\n(?:[xWARDEN]+\n){3}-.*\n[xWARDEN]+\nafter\n$/,
    );

    expect(JSON.parse((await person(["scan", "logs", "--json"])).stdout)).toEqual([]);
    const states = JSON.parse((await person(["taint", "--json"])).stdout).map(({ state }) => state);
    expect(states).toEqual(["tainted", "tainted", "tainted", "tainted", "clean"]);
  });
});

test("names and leaves what it cannot rewrite safely, and says so in the audit log", async () => {
  const value = madeUp();
  const { person, write, path, home, root } = await withLanes({ value });
  const own = join(home, ".config/warden/note");
  const files = {
    "logs/old.gz": [gzipSync(value), "compressed"],
    "logs/state.db": [`SQLite format 3\0${value}`, "database"],
    "logs/frozen.log": [value, "read-only"],
    "logs/.env": [`VALUE=${value}`, "on purpose"],
    [join(root, "outside")]: [value, "a link"],
    [own]: [value, "warden's own"],
  };
  for (const [file, [content]] of Object.entries(files)) write(file, content);
  chmodSync(path("logs/frozen.log"), 0o444);
  symlinkSync(join(root, "outside"), path("logs/outside"));
  const { stderr, exitCode } = await person(["scan", "logs", own, "-", "--redact"], {
    input: value,
  });
  for (const [file, [content, cause]] of Object.entries(files)) {
    expect(stderr).toMatch(new RegExp(`left a hit in .*${file.split("/").at(-1)}: .*${cause}`));
    expect(readFileSync(path(file))).toEqual(Buffer.from(content));
  }
  expect(stderr).toContain("left a hit in -: it is a stream");
  expect(exitCode).toBe(9);
  expect((await person(["audit", "--json"])).stdout).toMatch(
    /"mode": ?"redact",\s*"outcome": ?"finding"/,
  );
});

test("a harness's settings are left until they are named", async () => {
  const value = madeUp();
  const { person, write, read, home } = await withLanes({ value });
  const settings = ".claude/settings.local.json";
  const transcript = join(home, ".claude/projects/p/s.jsonl");
  for (const file of [settings, transcript]) write(file, JSON.stringify({ value }, null, 2));
  expect((await person(["scan", "--redact"])).stderr).toMatch(
    /left a hit in .*settings.local.json: .*purpose/,
  );
  expect([read(settings).includes(value), read(transcript).includes(value)]).toEqual([true, false]);
  await person(["scan", settings, "--redact"]);
  expect((await person(["scan"])).exitCode).toBe(0);
});

test("a short part of a value goes where the rest of it is, and stays where it may be chance", async () => {
  const token = madeUp();
  const login = JSON.stringify({ password: "x7Kq2", token });
  const { person, write, read } = await withLanes({ login });
  const elsewhere = `${"\n".repeat(5000)}build x7Kq2 passed`;
  write("a.log", login + elsewhere);
  await person(["scan", "a.log", "--redact"]);
  expect(read("a.log")).toBe(
    JSON.stringify({ password: filler(5), token: filler(token.length) }) + elsewhere,
  );
});

test("a file that changed after its search is left", () => {
  const { write, read, path } = createSandbox();
  write("a.log", "one\n");
  const file = {
    path: path("a.log"),
    stats: statSync(path("a.log"), { bigint: true }),
    isCompressed: false,
  };
  appendFileSync(file.path, "two\n");
  expect(rewrite(file, (text) => blank(text, [{ start: 0, end: 3 }]))).toContain("has changed");
  expect(read("a.log")).toBe("one\ntwo\n");
});

test("JSON and UTF-8 stay valid wherever a stretch begins and ends, and every change is reported", () => {
  const documents = fc.tuple(fc.jsonValue({ stringUnit: "binary" }), fc.constantFrom(0, 2));
  const property = fc.property(
    documents,
    fc.array(fc.tuple(fc.nat(), fc.nat(40))),
    ([value, indent], cuts) => {
      const text = Buffer.from(JSON.stringify(value, null, indent));
      const spans = cuts
        .map(([at, length]) => ({
          start: at % text.length,
          end: Math.min(text.length, (at % text.length) + length),
        }))
        .sort((a, b) => a.start - b.start);
      const written = Buffer.from(text);
      for (const { start, end } of blank(text, spans)) text.copy(written, start, start, end);
      expect(written).toEqual(text);
      expect(isUtf8(text)).toBe(true);
      expect(() => JSON.parse(text.toString())).not.toThrow();
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
