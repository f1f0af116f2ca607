import { randomBytes } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { MASKED, withLane } from "../../child/support.js";
import { startPostgres } from "../../support/postgres.js";
import { madeUp, WARDEN } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";

const NOTE = "warden: secrets are masked in this output only\n";
/** The command that the message ends with. */
const advised = (stderr: string) =>
  stderr.trim().split("\n").at(-1).replace("warden", `node ${WARDEN}`);
const DUMP = `sh -c 'echo "row $S"'`;

test.each([">", ">>"])(
  "a marker in a file on stdout (%s) is a finding, with the way to the real data",
  async (redirect) => {
    const { shell, read, value } = await withLane();
    const { exitCode, stderr } = await shell(`w ${DUMP} ${redirect} dump`);
    expect([exitCode, read("dump")]).toEqual([EXIT.finding, `row ${MASKED}\n`]);

    expect((await shell(`rm dump; ${advised(stderr)}`)).exitCode).toBe(0);
    expect(read("dump")).toBe(`row ${value}\n`);
  },
);

test("a command that failed keeps its status, and the change is still named", async () => {
  const { shell } = await withLane();
  expect(await shell(`w sh -c 'echo "$S"; exit 3' > dump`)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining("is not what the command wrote"),
  });
});

test.each([
  `w ${DUMP} > log 2>&1; cat log; cat log >&2`,
  `x=$(w ${DUMP}); echo "$x"`,
  `x=$(w ${DUMP} | tail -1); echo "$x"`,
  `w ${DUMP} | cat`,
  `w ${DUMP} | grep row | sort | sed -n 1p`,
  `w ${DUMP} | xargs -n 9 echo`,
  `w ${DUMP} | timeout 20 sh -c 'tail -1; :'`,
  `w ${DUMP} | (sleep 1; cat)`,
  `{ w ${DUMP} | tail -1 >&2; } 2> log; cat log; cat log >&2`,
])("is for reading: %s", async (line) => {
  const { exitCode, stdout, stderr } = await (await withLane()).shell(`set -eo pipefail; ${line}`);
  expect([exitCode, stdout.includes(`row ${MASKED}\n`)]).toEqual([0, true]);
  expect(stderr.replace(`row ${MASKED}\n`, "")).toBe(NOTE);
});

test("a copy that tee keeps of what is read is named", async () => {
  const { shell, read } = await withLane();
  const { exitCode, stderr } = await shell(`set -o pipefail; w ${DUMP} | tee log | tail -1`);
  expect([exitCode, read("log")]).toEqual([0, `row ${MASKED}\n`]);
  expect(stderr).toContain("and in tee's file");
});

test.each([
  `w ${DUMP} | dd status=none of=got`,
  `w ${DUMP} | sort | tee log | dd status=none of=got`,
  `w ${DUMP} | sed s/a/b/ > got`,
  `w ${DUMP} | tee got > /dev/null`,
  `w ${DUMP} | tee >(dd status=none of=got)`,
  `w ${DUMP} | xargs -r touch`,
  `w ${DUMP} | sh`,
  `w ${DUMP} | sh -c 'dd status=none of=got; :'`,
  `w ${DUMP} | (sleep 1; dd status=none of=got)`,
  `w ${DUMP} | npm run -s keep`,
  `npm run -s dump | dd status=none of=got`,
  `echo S | xargs node ${WARDEN} access demo --exec -- printenv | dd status=none of=got || exit $(($? - 114))`,
  `w ${DUMP} > >(dd status=none of=got)`,
  `exec > >(dd status=none of=got); w ${DUMP}`,
  `cp <(w ${DUMP}) got; wait $!`,
  `node ${WARDEN} run demo -- ${DUMP} | dd status=none of=got`,
  `node ${WARDEN} access demo --wrap 2> log | node ${WARDEN} unwrap demo --exec -- ${DUMP} | dd status=none of=got`,
])("is data: %s", async (line) => {
  const { shell, read, write } = await withLane();
  const scripts = { keep: "dd status=none of=got", dump: `node ${WARDEN} run demo -- printenv S` };
  write("package.json", JSON.stringify({ scripts }));
  const { exitCode, stderr } = await shell(`set -o pipefail; touch got; ${line}`);
  expect([exitCode, read("got"), stderr]).toEqual([
    EXIT.finding,
    "",
    expect.stringContaining("is incomplete"),
  ]);
});

test("the command runs to its end, and the reader gets only what came well before the secret", async () => {
  const { shell, read, write } = await withLane();
  const rows = randomBytes(150_000).toString("hex").replace(/.{60}/g, "$&\n");
  write("rows", rows);
  const script = `cat rows; echo "$S"; cat rows rows && echo done >&2`;
  const { exitCode, stderr } = await shell(
    `set -o pipefail; w sh -c '${script}' | gzip | gunzip > got`,
  );
  expect([exitCode, stderr]).toEqual([EXIT.finding, expect.stringContaining("done\n")]);
  expect([read("got").length > 64 * 1024, rows.startsWith(read("got"))]).toEqual([true, true]);
});

test("data with no secret passes whole, and a pause lets it through", async () => {
  const script = "echo one; until [ -s got ]; do sleep 0.05; done; echo two";
  const { shell, read } = await withLane();
  const { exitCode, stderr } = await shell(
    `set -o pipefail; w sh -c '${script}' | dd status=none bs=99 of=got`,
  );
  expect([exitCode, stderr, read("got")]).toEqual([0, "", "one\ntwo\n"]);
});

test.each([
  `w ${DUMP} | while read -r row; do echo "$row"; done`,
  `(w ${DUMP} | tail -1) > capture; cat capture`,
])("a reader that cannot be identified gets masked output, and a notice: %s", async (line) => {
  expect(await (await withLane()).shell(`set -eo pipefail; ${line}`)).toMatchObject({
    exitCode: 0,
    stdout: `row ${MASKED}\n`,
    stderr: expect.stringContaining("unknown reader"),
  });
});

test("the advice repeats no value, of the lane or of the caller", async () => {
  const { shell, value } = await withLane();
  const env = { DB_PASSWORD: "Tigerlily42", OTHER: madeUp() };
  for (const text of [value, env.DB_PASSWORD, env.OTHER]) {
    const { stderr } = await shell(`w sh -c 'echo "$S"' ${text} | dd status=none of=${text}`, {
      env,
    });
    expect([stderr.includes(text), stderr]).toEqual([
      false,
      expect.stringContaining("'COMMAND | READER'"),
    ]);
  }
});

describe("with real tools", () => {
  test.skipIf(!onPath("envsubst"))(
    "no part of a manifest is applied, and the advice works",
    async () => {
      const { shell, write, read, value } = await withLane();
      const manifest = `${"# a comment\n".repeat(3000)}token: $S\n`;
      write("secret.yaml", manifest);
      const { stderr } = await shell("w envsubst < secret.yaml | gzip | gunzip > applied");
      expect(read("applied")).toBe("");
      expect(stderr).toContain("-- sh -c 'envsubst | gzip | ");
      await shell(advised(stderr));
      expect(read("applied")).toBe(manifest.replace("$S", value));
    },
  );

  test.skipIf(!inject("initdb"))(
    "a dump has no marker, and the advice gives a whole one",
    async () => {
      const { shell, run, value } = await withLane();
      const server = await startPostgres(inject("initdb"));
      onTestFinished(() => server.stop());
      const env = {
        PGHOST: "127.0.0.1",
        PGPORT: String(server.port),
        PGUSER: "admin",
        PGPASSWORD: server.password,
      };
      await run(server.psql[0], server.psql.slice(1), {
        env,
        input: `create table t as select '${value}' as key`,
      });
      const dump = async () =>
        gunzipSync((await run("cat", ["dump.gz"], { encoding: "buffer" })).stdout).toString();
      const line = `set -o pipefail; w ${server.program("pg_dump")} postgres | gzip > dump.gz`;
      const { exitCode, stderr } = await shell(line, { env });
      expect([exitCode, await dump()]).toEqual([EXIT.finding, ""]);
      await shell(advised(stderr), { env });
      expect(await dump()).toContain(value);
    },
  );
});
