import { spawnSync } from "node:child_process";
import { CURRENT, digest, type Edition } from "../src/harness/block/block.js";

const MANIFEST_FILE = "src/harness/block/manifest.ts";

/** The manifest as last committed. A source archive has no history, and so nothing to compare with. */
function committedManifest(): string {
  const { status, stdout } = spawnSync("git", ["show", `HEAD:./${MANIFEST_FILE}`], {
    encoding: "utf8",
  });
  return status === 0 ? stdout : "";
}

/** Throws when a block that an earlier release installed would no longer be recognised. */
export function checkBlockManifest(
  { version, text, manifest }: Edition = CURRENT,
  committed = committedManifest(),
): void {
  const fail = (problem: string): never => {
    throw new Error(`${MANIFEST_FILE}: ${problem}`);
  };
  for (const [, number, known] of committed.matchAll(/version: (\d+),\s+digest: "(\w+)"/g)) {
    if (!manifest.some((release) => release.version === Number(number) && release.digest === known))
      fail(`version ${number ?? ""} was changed or dropped; restore it and add a new version`);
  }
  if (manifest.some((release, at) => release.version !== at + 1))
    fail("every version from 1 on must be listed, in order");
  if (manifest.length !== version || manifest.at(-1)?.digest !== digest(text)) {
    const next = manifest.length + 1;
    fail(
      `the block's text or version is not the last one listed. Set BLOCK_VERSION to ${next} and add ` +
        `{ version: ${next}, digest: "${digest(text)}" }`,
    );
  }
}
