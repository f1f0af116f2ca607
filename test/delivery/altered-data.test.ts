import { expect, test } from "vitest";
import { EXIT } from "../../src/model/errors.js";
import { MASKED, withLane } from "../child/support.js";

const DUMP = `sh -c 'echo "row $S"'`;

test.each([">", ">>"])(
  "a marker in a file on stdout (%s) is a finding, with the way to the real data",
  async (redirect) => {
    const { shell, read, value } = await withLane();
    const { exitCode, stderr } = await shell(`w ${DUMP} ${redirect} dump`);
    expect([exitCode, read("dump")]).toEqual([EXIT.finding, `row ${MASKED}\n`]);
    expect(stderr).toContain("sh -c 'COMMAND > FILE'");
    expect(stderr).not.toContain("nothing to fix");

    expect((await shell(`w sh -c 'echo "row $S" > dump'`)).exitCode).toBe(0);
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
  [
    "a log of both streams",
    `w ${DUMP} > log 2>&1; status=$?; cat log >&2; exit $status`,
    "would have been changed",
  ],
  ["a marker on stderr alone", `w sh -c 'echo data; echo "$S" >&2' > dump`, "nothing to fix"],
  ["output that is thrown away", `w ${DUMP} > /dev/null`, "nothing to fix"],
])("%s is a success", async (_, line, closing) => {
  expect(await (await withLane()).shell(line)).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining(closing),
  });
});

test("on a pipe, the closing line says that data would have been changed", async () => {
  const { exitCode, stderr } = await (await withLane()).shell(`set -o pipefail; w ${DUMP} | cat`);
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining("would have been changed")]);
  expect(stderr).not.toContain("nothing to fix");
});
