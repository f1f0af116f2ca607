import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { EXIT } from "../../src/model/errors.js";
import { API, setConfig, WHY } from "../broker/write/support.js";
import { withSystemFiles } from "../end-to-end/harnesses/support/managed.js";
import { describeIsolated } from "../session/support.js";
import { createSandbox, madeUp, WARDEN } from "../support/sandbox.js";

describeIsolated("/etc/warden/config.yaml", () => {
  test.each([undefined, { budget: 99, notify: "true" }])("holds against %j", async (own) => {
    const box = createSandbox({ lanes: [API] });
    if (own) setConfig(box, own);
    const [program, ...args] = withSystemFiles(box, {
      "warden/config.yaml": `budget: 0\nnotify: [tee, ${box.path("told")}]\n`,
    });
    const put = await box.run(program, [...args, WARDEN, "put", "api", "--raw", ...WHY], {
      input: madeUp(),
      env: { WARDEN_AGENT_ID: "test-agent" },
    });
    expect(put).toMatchObject({ exitCode: EXIT.queued, stderr: expect.stringContaining("budget") });
    await vi.waitFor(
      () => expect(readFileSync(box.path("told"), "utf8")).toContain("proposal"),
      10_000,
    );
  });
});
