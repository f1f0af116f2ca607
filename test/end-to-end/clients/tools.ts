import { execaSync } from "execa";
import { findOrInstall, findServerProgram, install, onPath } from "../../support/tools.js";

/** Python and pip, with the requests library. */
function findPython() {
  const found = onPath("python3");
  const isComplete =
    found && !execaSync(found, ["-c", "import pip, requests"], { reject: false }).failed;
  return isComplete ? found : install("python3", "requests");
}

/** Once installed, they are found without a network. */
export const TOOLS = {
  wget: () => findOrInstall(["wget"], "wget"),
  python: findPython,
  libraries: () =>
    install("python3", "aiohttp", "asyncpg", "sqlalchemy", "greenlet", "botocore", "stripe"),
  deno: () => install("deno", "deno=2.8"),
  psql: () => install("psql", "postgresql=18"),
  gh: () => findOrInstall(["gh"], "gh"),
  vault: findServerProgram,
  aws: () => findOrInstall(["aws"], "awscli"),
  weed: () => findOrInstall(["weed"], "seaweedfs=4.18"),
  bwrap: () => findOrInstall(["bwrap"], "bubblewrap"),
  sshd: () => findOrInstall(["sshd"], "openssh"),
  ...Object.fromEntries(
    [20, 22, 24].map((major) => [
      `node${major}`,
      () =>
        process.version.startsWith(`v${major}.`)
          ? process.execPath
          : install("node", `nodejs=${major}`),
    ]),
  ),
};
