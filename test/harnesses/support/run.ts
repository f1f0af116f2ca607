// `npm run test:harnesses [-- PROGRAM... VITEST-FLAG...]`: installs the harnesses, then runs their tests where
// no packet can leave the machine.
import { execaSync } from "execa";
import { HARNESSES, installHarness, type Program } from "./install.js";

const NOBODY = 65534;

const args = process.argv.slice(2);
const programs = Object.keys(HARNESSES) as Program[];
const chosen = programs.filter((program) => args.includes(program));
for (const program of chosen.length > 0 ? chosen : programs) installHarness(program);

// Only the namespace's root can bring loopback up. Harnesses treat root differently, so a second namespace leaves it.
const user = `--map-user=${process.getuid?.() || NOBODY} --map-group=${process.getgid?.() || NOBODY}`;
const confined = ["-rn", "sh", "-c", `ip link set lo up && exec unshare ${user} "$@"`, "sh"];
const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

const probe = execaSync("unshare", [...confined, "true"], { env, reject: false });
if (probe.failed) {
  console.error(`Cannot make a network namespace that has only loopback: ${probe.stderr || probe.code}`);
  console.error("These tests need Linux with unprivileged user namespaces, util-linux 2.38 and iproute2.");
  process.exit(1);
}
const filters = args.map((arg) => (chosen.includes(arg as Program) ? `harnesses/${arg}` : arg));
const tests = execaSync("unshare", [...confined, "vitest", "run", "--project", "harnesses", ...filters], {
  env,
  preferLocal: true,
  stdio: "inherit",
  reject: false,
});
process.exit(tests.exitCode ?? 1);
