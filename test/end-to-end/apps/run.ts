// `npm run test:apps [-- VITEST-ARGUMENT...]`: installs real frameworks and shells, then runs their tests with only loopback.
import { runConfined } from "../clients/confine.js";
import { TOOLS } from "./tools.js";

const missing = Object.entries(TOOLS).flatMap(([name, find]) => (find() ? [] : name));
if (missing.length > 0) {
  console.error(`Not found: ${missing.join(", ")}. Install micromamba, or put them on PATH.`);
  process.exit(1);
}
process.exit(runConfined(["vitest", "run", "--project", "apps", ...process.argv.slice(2)]));
