import { expect, test } from "vitest";
import { MASKED, withLane } from "./support.js";

/** The caller makes this file only once warden has ended. */
const LATER = "until [ -e go ]; do sleep 0.05; done";

test.each(["", "2>&1"])("later output arrives masked, after the status %s", async (redirect) => {
  const { shell } = await withLane();
  const { stdout, stderr } = await shell(
    `w sh -c 'echo first; (${LATER}; echo "out $S"; echo "err $S" >&2) & exit 3' ${redirect}; echo $?; touch go`,
  );
  expect(stdout + stderr).toBe(`first\n3\nout ${MASKED}\nerr ${MASKED}\n`);
});

test("a value that is begun before warden ends, and finished after, is masked", async () => {
  const { shell, value } = await withLane();
  const script = `printf %s "\${S:0:6}"; (${LATER}; echo "\${S:6:7}") &`;
  const { stdout } = await shell(`w bash --norc -c '${script}'; touch go`);
  // A pause may have let the first few characters through.
  expect(stdout.replace(value.slice(0, 6), "")).toBe(`${MASKED}\n`);
});

test("a stream that the process has let go is not kept open", async () => {
  const { shell } = await withLane();
  const { stdout, stderr } = await shell(
    `x=$(w sh -c 'echo now; (${LATER}; echo "$S" >&2) > /dev/null &'); echo $x; touch go`,
  );
  expect([stdout, stderr]).toEqual(["now\n", `${MASKED}\n`]);
});

test("a later marker does not reach a program either", async () => {
  const { shell } = await withLane();
  const { stdout, stderr } = await shell(
    `{ w sh -c 'echo first; (${LATER}; echo "$S") &'; touch go; } | dd status=none`,
  );
  expect([stdout, stderr]).toEqual([
    "first\n",
    expect.stringContaining("the input of dd is incomplete"),
  ]);
});

test("the process meets a closed pipe when its reader leaves", async () => {
  const { shell } = await withLane();
  const { stdout, stderr } = await shell(`w sh -c '(yes; echo $? >&2) &' | head -1`);
  expect([stdout, stderr]).toEqual(["y\n", expect.stringMatching(/^141$/m)]);
});
