// One cache for a whole run. With an empty one, each of a sandbox's first calls takes twice as long.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function setup({ provide }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "warden-cache-")));
  provide("sharedCache", folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
