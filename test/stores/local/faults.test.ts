import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findFolders } from "../../../src/os/folders.js";
import { withLock } from "../../../src/os/lock.js";
import { SealedFiles } from "../../../src/stores/local/sealed-files.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";
import { API, idIn, json, status, stored, WHY } from "../../broker/write/support.js";

/** Loaded into warden, it strikes at the Nth change to a file of the store: a kill before it, or a full disk halfway. */
const FAULT = `
const fs = require("node:fs");
let left = Number(process.env.FAULT_AT);
for (const name of ["mkdirSync", "writeFileSync", "renameSync", "rmSync", "rmdirSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    const applies = String(path).includes("/warden/store/") && (process.env.FAULT === "kill" || name === "writeFileSync");
    if (!applies || --left !== 0) return real(path, ...rest);
    if (name === "writeFileSync") real(path, rest[0].subarray(0, 20), rest[1]);
    if (process.env.FAULT === "kill") process.kill(process.pid, "SIGKILL");
    throw Object.assign(new Error("full"), { code: "ENOSPC", syscall: "write" });
  };
}`;

function withFault(box, fault, at, args, input = "") {
  box.write("fault.cjs", FAULT);
  return box.run(process.execPath, ["--require", "./fault.cjs", WARDEN, ...args], {
    input,
    env: { FAULT: fault, FAULT_AT: String(at) },
  });
}

const storeFiles = (box) =>
  readdirSync(join(findFolders(box.env).data, "store"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

test("a kill at each step of a write leaves the old value or the new, and no stuck lock", async () => {
  const box = createSandbox({ lanes: [API] });
  const seen = new Set();
  for (let at = 1, killed = true; killed; at++) {
    await box.put("api", "demo-old");
    killed =
      (await withFault(box, "kill", at, ["put", "api", ...WHY], "demo-new")).signal === "SIGKILL";
    if (killed) seen.add((await stored(box, "api")).token);
  }
  expect(seen).toEqual(new Set(["demo-old", "demo-new"]));
  expect(storeFiles(box)).toHaveLength(1);
});

test("a kill at each step of an approval leaves one that can be run again, and applies once", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", "demo-0");
  let round = 0;
  for (let killed = true; killed;) {
    const input = `demo-${++round}`;
    const approve = ["review", "approve", idIn(await box.agent(["put", "api", ...WHY], { input }))];
    killed = (await withFault(box, "kill", round, approve)).signal === "SIGKILL";
    expect([`demo-${round - 1}`, input]).toContain((await stored(box, "api")).token);
    expect([0, 6]).toContain(await status(box.person(approve)));
    expect(await stored(box, "api")).toEqual({ token: input });
  }
  expect(round).toBeGreaterThan(8);
  expect(await json(box.person(["history", "api", "--json"]))).toHaveLength(round + 1);
  expect(await json(box.person(["review", "list", "--json"]))).toEqual([]);
});

test("a full disk is named, and changes nothing", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", "demo-old");
  expect(await withFault(box, "full", 1, ["put", "api", ...WHY], "demo-new")).toMatchObject({
    exitCode: 4,
    stderr: expect.stringContaining("the disk is full"),
  });
  expect([await stored(box, "api"), storeFiles(box).length]).toEqual([{ token: "demo-old" }, 1]);
});

test("a damaged file or a lost key is named, and never overwritten", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", madeUp());
  const [file] = storeFiles(box);
  const whole = readFileSync(file);
  const put = () => box.person(["put", "api", "--generate", "--force", ...WHY]);
  for (const damaged of [
    Buffer.alloc(0),
    whole.subarray(0, -1),
    whole.map((byte, at) => (at === 60 ? byte ^ 1 : byte)),
  ]) {
    writeFileSync(file, damaged);
    expect(await put()).toMatchObject({
      exitCode: 4,
      stderr: expect.stringContaining("is damaged"),
    });
    expect(readFileSync(file).equals(damaged)).toBe(true);
  }
  writeFileSync(file, whole);
  const key = join(findFolders(box.env).config, "store.key");
  rmSync(key);
  expect(await put()).toMatchObject({ exitCode: 4, stderr: expect.stringContaining("is missing") });
  expect([existsSync(key), readFileSync(file).equals(whole)]).toEqual([false, true]);
});

test("a sealed file is private, and does not open under another secret's name", async () => {
  const box = createSandbox({ lanes: [API, { ...API, id: "other", path: "other" }] });
  await box.put("api", madeUp());
  const [first] = storeFiles(box);
  expect(statSync(first).mode & 0o777).toBe(0o600);
  await box.put("other", madeUp());
  copyFileSync(
    first,
    storeFiles(box).find((file) => file !== first),
  );
  expect(await box.person(["access", "other", "--fingerprint"])).toMatchObject({
    exitCode: 4,
    stderr: expect.stringContaining("is damaged"),
  });
});

test("a holder that stalls and loses the lock cannot overwrite its successor", async () => {
  const box = createSandbox();
  const files = new SealedFiles(findFolders(box.env));
  files.key();
  const file = join(files.root, "secret");
  await withLock(file, async (stalled) => {
    utimesSync(stalled, 0, 0);
    await withLock(file, (own) => files.write(file, "successor", own));
    expect(() => files.write(file, "late", stalled)).toThrow(/ENOENT/);
  });
  expect(files.read(file)).toBe("successor");
});

test("the lock admits one holder at a time", async () => {
  const box = createSandbox();
  let total = 0;
  const add = async () => {
    const before = total;
    await new Promise((resolve) => setImmediate(resolve));
    total = before + 1;
  };
  await Promise.all(Array.from({ length: 30 }, () => withLock(box.path("counter"), add)));
  expect([total, readdirSync(box.project)]).toEqual([30, []]);
});
