import { execFileSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { parse } from "dotenv";
import fc from "fast-check";
import { expect, test } from "vitest";
import { render } from "../../../src/broker/access/render.js";
import { judge } from "../../../src/harness/hook/judge.js";
import { EXIT } from "../../../src/model/errors.js";
import { Secret } from "../../../src/model/secret.js";
import { findFolders } from "../../../src/os/folders.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";

const value = `${madeUp()}\r\nsecond line é\n`;

async function setUp() {
  const box = createSandbox({ lanes: [{ id: "key", path: "key", env: { KEY: "pem" } }] });
  await box.put("key", value);
  const out = async (caller, ...args) =>
    (await box[caller](["access", "key", "--out", ...args])).exitCode;
  const folders = findFolders(box.env);
  const isGuarded = async (file) =>
    (
      await judge(
        { kind: "shell", command: `tail ${file}`, cwd: box.project },
        { env: box.env, folders, buildCache: folders.cache },
      )
    )?.lane === "key";
  return { ...box, out, isGuarded, list: `${folders.state}/secret-files.jsonl` };
}

test("writes the exact bytes, privately, and replaces a file only when forced", async () => {
  const box = await setUp();
  box.write("old", "mine");
  expect([await box.out("agent", "old"), box.read("old")]).toEqual([EXIT.usage, "mine"]);
  expect(await box.out("person", "old", "--force")).toBe(0);
  expect(await box.out("agent", "new")).toBe(0);
  for (const file of ["old", "new"])
    expect([box.read(file), statSync(box.path(file)).mode & 0o777]).toEqual([value, 0o600]);
  expect(readdirSync(box.project).sort()).toEqual(["catalog.yaml", "new", "old"]);
  expect(await box.out("agent", "no/folder")).toBe(2);
});

test("an agent replaces only a file that warden wrote", async () => {
  const box = await setUp();
  box.write("app.ini", "mine");
  expect([await box.out("agent", "app.ini", "--force"), box.read("app.ini")]).toEqual([
    EXIT.refused,
    "mine",
  ]);
  expect([await box.out("agent", "k"), await box.out("agent", "k", "--force")]).toEqual([0, 0]);
  box.write("k", `${value}edited`);
  expect(await box.out("agent", "k", "--force")).toBe(EXIT.refused);
});

test("the hook guards the file for as long as it holds what warden wrote", async () => {
  const box = await setUp();
  await box.out("agent", "k");
  expect(box.read(box.list)).not.toContain(value.slice(0, 12));
  box.write("k", `${value}more`);
  expect(await box.isGuarded("k")).toBe(true);
  box.write("k", value);
  renameSync(box.path("k"), box.path("moved"));
  box.write("k", "x".repeat(Buffer.byteLength(value)));
  expect([await box.isGuarded("moved"), await box.isGuarded("k")]).toEqual([true, false]);
});

test("a record of version 1 holds until its file is made anew", async () => {
  const box = await setUp();
  box.write(box.list, `${JSON.stringify({ v: 1, file: box.path("k"), lane: "key" })}\n`);
  box.write("k", "plain words");
  chmodSync(box.path("k"), 0o600);
  expect([await box.out("agent", "other"), await box.isGuarded("k")]).toEqual([0, true]);
  rmSync(box.path("k"));
  box.write("k", "Tests: 5 passed\n");
  chmodSync(box.path("k"), 0o644);
  expect(await box.isGuarded("k")).toBe(false);
  chmodSync(box.path("k"), 0o600);
  expect(await box.out("agent", "k", "--force")).toBe(0);
  box.write("k", "Tests: 5 passed\n");
  expect(await box.isGuarded("k")).toBe(false);
});

test("where the file cannot be recorded, an agent is refused and a person is warned", async () => {
  const box = await setUp();
  const options = { env: { XDG_STATE_HOME: box.path("catalog.yaml") } };
  const args = ["access", "key", "--out", "k"];
  expect([(await box.agent(args, options)).exitCode, existsSync(box.path("k"))]).toEqual([
    EXIT.refused,
    false,
  ]);
  expect(await box.person(args, options)).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("may not guard"),
  });
});

test("refuses a path that git would track: a person can force it, an agent cannot", async () => {
  const box = await setUp();
  await box.run("git", ["init", "-q"]);
  box.write(".gitignore", "*.local\n");
  box.write("added.local", "");
  await box.run("git", ["add", "-f", "added.local"]);
  symlinkSync("key.pem", box.path("link.local"));
  for (const file of ["key.pem", "added.local", "link.local"])
    expect(await box.out("agent", file, "--force")).toBe(7);
  expect(await box.out("person", "key.pem")).toBe(2);
  expect(existsSync(box.path("key.pem"))).toBe(false);
  expect([
    await box.out("agent", "key.local"),
    await box.out("person", "key.pem", "--force"),
  ]).toEqual([0, 0]);
});

test("assumes that git would track a path when git cannot tell", async () => {
  const box = await setUp();
  await box.run("git", ["init", "-q"]);
  box.write(".gitignore", "*.local\n");
  box.write(".git/config", "[damaged");
  expect(await box.out("agent", "key.local")).toBe(EXIT.refused);
  expect(await box.person(["access", "key", "--out", "key.local"])).toMatchObject({
    exitCode: EXIT.usage,
    stderr: expect.stringMatching(/git could not tell.* git would track that file/),
  });
  expect(existsSync(box.path("key.local"))).toBe(false);
});

test("never replaces the dotenv file that the lane stands for", async () => {
  const box = createSandbox({
    lanes: [{ id: "app", path: "app", dotenv: ".env", env: { KEY: "key" } }],
  });
  await box.put("app", madeUp());
  box.write(".env", "PORT=3000\n");
  expect(await box.person(["access", "app", "--out", ".env", "--force"])).toMatchObject({
    exitCode: EXIT.usage,
    stderr: expect.stringContaining("would replace all of that file"),
  });
  expect(box.read(".env")).toBe("PORT=3000\n");
});

test("a stream counts as stdout, forced or not", async () => {
  const box = await setUp();
  await box.run("mkfifo", ["fifo"]);
  symlinkSync("/dev/stdout", box.path("link"));
  symlinkSync("/dev/fd", box.path("fds"));
  for (const target of ["-", "/dev/stdout", "/dev/fd/2", "/dev/tty", "fifo", "link", "fds/1"]) {
    expect([target, await box.out("agent", target, "--force")]).toEqual([target, 7]);
  }
  for (const target of ["/dev/stdout", "log"]) {
    const redirected = await box.run("sh", [
      "-c",
      `AI_AGENT=1 "$0" access key --out ${target} --force > log`,
      WARDEN,
    ]);
    expect([redirected.exitCode, box.read("log")]).toEqual([EXIT.refused, ""]);
  }
  expect(await box.out("person", "-")).toBe(2);
  const toOwnOutput = await box.run("sh", [
    "-c",
    '"$0" access key --out log --force > log',
    WARDEN,
  ]);
  expect([toOwnOutput.exitCode, box.read("log")]).toEqual([EXIT.usage, ""]);
  expect(
    (await box.person(["access", "key", "--out", "/dev/stdout", "--unsafe-stdout"])).stdout,
  ).toBe(value);
});

test("dotenv text gives any value back to a shell, and to a dotenv parser unless it says otherwise", () => {
  const pieces = [
    "'",
    '"',
    "`",
    "$HOME",
    "$(id)",
    "\\",
    "\\n",
    "\n",
    "\r",
    " ",
    "#",
    "é",
    "\nOTHER=1\n",
    "a",
  ];
  const texts = fc
    .array(fc.constantFrom(...pieces), { maxLength: 6 })
    .map((parts) => parts.join(""));
  const lane = { id: "x", env: { A: "a", B: "b" } };
  fc.assert(
    fc.property(texts, texts, (a, b) => {
      const warnings = [];
      const values = new Map([
        ["a", new Secret(a)],
        ["b", new Secret(b)],
      ]);
      const text = render({ lane, values }, "dotenv", (warning) => warnings.push(warning));
      expect(
        execFileSync("sh", ["-c", `${text}printf '%s|%s' "$A" "$B"`], { encoding: "utf8" }),
      ).toBe(`${a}|${b}`);
      if (warnings.length === 0) expect(parse(text)).toEqual({ A: a, B: b });
      else expect(Object.keys(parse(text))).not.toContain("OTHER");
    }),
    { seed: 7, numRuns: 400 },
  );
});
