// `npm run test:harnesses [-- PROGRAM... VITEST-FLAG...]`: installs the harnesses, then runs their tests where
// no packet can leave the machine.
import { findAwsCli, findOrInstall, install } from "../../../support/tools.js";
import { runOnLoopback } from "../../../support/confine.js";
import { COMPANIONS, HARNESSES, installHarness, type Program } from "./install.js";

const NOBODY = 65534;

const args = process.argv.slice(2);
const programs = Object.keys(HARNESSES) as Program[];
const chosen = programs.filter((program) => args.includes(program));
for (const program of chosen.length > 0 ? chosen : programs) installHarness(program);
for (const companion of Object.keys(COMPANIONS)) installHarness(companion);
findAwsCli();
// The ACP adapters need it.
install("node", "nodejs=22");
for (const shell of ["zsh", "fish"]) findOrInstall([shell], shell);

const filters = args.map((arg) => (chosen.includes(arg as Program) ? `harnesses/${arg}` : arg));
const user = { uid: process.getuid?.() || NOBODY, gid: process.getgid?.() || NOBODY };
process.exit(runOnLoopback(["vitest", "run", "--project", "harnesses", ...filters], user));
