import { expect, test, vi } from "vitest";

import { installHarness, uninstall } from "../../../src/harness/setup/install.js";
import { openTarget } from "../../../src/harness/setup/target.js";
import { findFolders } from "../../../src/os/folders.js";
import { createSandbox } from "../../support/sandbox.js";

// In this file the source is the next release, and the built CLI is its predecessor.
const NEXT = vi.hoisted(() => ({ version: 1000, text: "\nThe next release's text.\n\n" }));
vi.mock("../../../src/harness/block/text.js", () => ({
  BLOCK_VERSION: NEXT.version,
  BLOCK_TEXT: NEXT.text,
}));
vi.mock("../../../src/harness/block/manifest.js", async (original) => {
  const { createHash } = await import("node:crypto");
  const digest = createHash("sha256").update(NEXT.text).digest("hex");
  return { MANIFEST: [...(await original()).MANIFEST, { version: NEXT.version, digest }] };
});

test("the next release upgrades this one's block in place, and can then remove it", async () => {
  const { person, env, project, read, write } = createSandbox();
  const claudeIn = (target) => target.installers.find(({ name }) => name === "claude");
  const open = () => openTarget({ env, cwd: project, folders: findFolders(env) }, false);
  write("CLAUDE.md", "Above\n");
  await person(["setup"]);
  write("CLAUDE.md", `${read("CLAUDE.md")}Below\n`);

  const upgrade = await open();
  expect(installHarness(claudeIn(upgrade), upgrade, "warden hook claude")[0]).toMatchObject({
    part: "instructions",
    state: "old",
  });
  upgrade.changes.commit();
  expect(read("CLAUDE.md")).toMatch(
    /^Above\n\n<!-- warden:begin version=1000 .*\n\nThe next.*\n\n.*\nBelow\n$/,
  );
  expect(await person(["setup"])).toMatchObject({
    exitCode: 8,
    stderr: expect.stringContaining("upgrade warden"),
  });

  const removal = await open();
  uninstall([claudeIn(removal)], removal);
  removal.changes.commit();
  expect(read("CLAUDE.md")).toBe("Above\nBelow\n");
});
