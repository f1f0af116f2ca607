import { execFileSync, spawnSync } from "node:child_process";
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { EXIT } from "../../src/model/errors.js";
import { freePort } from "../support/dev-server.js";
import { createSandbox, madeUp, WARDEN, OWN_CACHE } from "../support/sandbox.js";
import { API, WHY } from "../broker/write/support.js";

/** Far less than a lock's patience, so that a wait fails the test. */
const AT_ONCE = { timeout: 20_000 };
const EVENT = JSON.stringify({ tool_name: "Bash", tool_input: { command: "bao print token" } });

const zeroBlock = (share) => (file) => {
  const bytes = readFileSync(file);
  const start = Math.floor((bytes.length * share) / 4096) * 4096;
  writeFileSync(file, bytes.fill(0, start, Math.min(bytes.length, start + 4096)));
};

test.each([
  ["its first block zeroed", zeroBlock(0)],
  ["an early block zeroed", zeroBlock(0.2)],
  ["a late block zeroed", zeroBlock(0.8)],
  ["its second half lost", (file) => truncateSync(file, statSync(file).size >> 1)],
  ["nothing left", (file) => truncateSync(file, 0)],
])("a cache whose every file has %s is rebuilt", async (_, damage) => {
  const lanes = Array.from({ length: 200 }, (_, at) => ({ ...API, id: `lane-${at}` }));
  const box = createSandbox({ lanes }, OWN_CACHE);
  const answers = async () =>
    [await box.agent(["list"]), await box.agent(["hook", "claude"], { input: EVENT })].map(
      ({ exitCode, stdout }) => [exitCode, stdout],
    );
  const before = await answers();
  expect(before).toEqual([
    [0, expect.stringContaining("lane-199")],
    [0, expect.stringContaining("deny")],
  ]);

  const entries = readdirSync(join(box.home, ".cache"), { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  files.forEach(damage);
  const damaged = files.map((file) => readFileSync(file));
  expect(await answers()).toEqual(before);
  expect(files.filter((file, at) => readFileSync(file).equals(damaged[at]))).toEqual([]);
});

const canMount = spawnSync("unshare", ["--map-root-user", "--mount", "true"]).status === 0;

describe.skipIf(!canMount)("on a read-only disk", () => {
  test.each([
    ["home", ["put", "api", ...WHY]],
    ["home", ["put", "fresh", ...WHY]],
    ["home", ["import", ".env"]],
    ["home", ["taint", "api", "--mark"]],
    ["home", ["access", "api", "--wrap"]],
    ["home", ["unwrap", "--fingerprint"]],
    ["home", ["setup", "--user", "--harness", "claude"]],
    ["project", ["policy", "render", "--out", "build/policies"]],
    ["project", ["import", ".env"]],
    ["project", ["catalog", "add", "--id", "b", "--path", "b", "--env", "B=b"]],
  ])("with the %s there, %j says so at once", async (folder, args) => {
    const box = createSandbox({ lanes: [API, { ...API, id: "fresh", mount: "other" }] });
    await box.put("api", madeUp());
    const token = (await box.person(["access", "api", "--wrap"])).stdout;
    box.write(".env", `KEY=${madeUp()}\n`);
    const script = 'mount --bind -o ro "$0" "$0" && cd "$PWD" && exec "$@"';
    const command = [
      "--map-root-user",
      "--mount",
      "sh",
      "-c",
      script,
      box[folder],
      process.execPath,
      WARDEN,
      ...args,
    ];
    const { exitCode, stderr } = await box.run("unshare", command, { ...AT_ONCE, input: token });
    expect(stderr).toMatch(/^warden: (?!warning).*read-only.*\nhint: /m);
    expect(exitCode).toBeGreaterThan(0);
  });
});

describe("a named pipe in place of", () => {
  const today = () => `.local/state/warden/audit/${new Date().toISOString().slice(0, 10)}.jsonl`;
  async function withPipe(name, args, catalog = {}) {
    const box = createSandbox({ lanes: [API] });
    await box.put("api", madeUp());
    box.setCatalog({ lanes: [API], ...catalog });
    const file = join(box.home, name);
    mkdirSync(dirname(file), { recursive: true });
    rmSync(file, { force: true });
    execFileSync("mkfifo", [file]);
    return { file, ...(await box.person(args, { ...AT_ONCE, input: madeUp() })) };
  }

  test.each([
    [".config/warden/config.yaml", ["put", "api", ...WHY]],
    [".config/warden/store.key", ["access", "api", "--exec", "true"]],
    [".vault-token", ["access", "api", "--exec", "true"], { store: "openbao" }],
    [today(), ["audit"]],
  ])("%s stops %j with its name", async (name, args, catalog = {}) => {
    const { file, exitCode, stderr } = await withPipe(name, args, catalog);
    expect([exitCode, stderr]).toEqual([
      2,
      expect.stringContaining(`${file} is not a regular file`),
    ]);
  });

  test.each([today(), ".local/state/warden/secret-files.jsonl"])(
    "%s stops no delivery",
    async (name) => {
      expect((await withPipe(name, ["access", "api", "--out", "key"])).exitCode).toBe(0);
    },
  );
});

test.each([
  ["BAO_TOKEN_PATH", "token"],
  ["BAO_CACERT", "-----BEGIN CERTIFICATE-----"],
])("%s may name a pipe, but only one that something writes to", async (variable, content) => {
  const box = createSandbox(
    { store: "openbao", lanes: [API] },
    { BAO_ADDR: `https://127.0.0.1:${await freePort()}` },
  );
  const status = async (pipe) =>
    (
      await box.run(
        "bash",
        ["--norc", "-c", `${variable}=${pipe} node ${WARDEN} history api`],
        AT_ONCE,
      )
    ).exitCode;
  execFileSync("mkfifo", [box.path("unused")]);
  expect(await status("unused")).toBe(EXIT.usage);
  expect(await status(`<(sleep 0.3; echo "${content}")`)).toBe(EXIT.unreachable);
});
