// `npm run test:clients [-- VITEST-ARGUMENT...]`: installs the real clients and servers, then runs their tests
// with only loopback.
import { findPostgres } from "../../support/tools.js";
import { runConfined } from "./confine.js";
import { TOOLS } from "./tools.js";

const missing = Object.entries({ ...TOOLS, postgres: findPostgres }).filter(([, find]) => !find());
if (missing.length > 0) {
  console.error(
    `Not found: ${missing.map(([name]) => name).join(", ")}. Install micromamba, or put them on PATH.`,
  );
  process.exit(1);
}
process.exit(runConfined(["vitest", "run", "--project", "clients", ...process.argv.slice(2)]));
