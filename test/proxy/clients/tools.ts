import { execaSync } from "execa";
import { findOrInstall, findServerProgram, install, onPath } from "../../support/tools.js";

/** Python and pip, with the requests library. */
function findPython() {
  const found = onPath("python3");
  const isComplete = found && !execaSync(found, ["-c", "import pip, requests"], { reject: false }).failed;
  return isComplete ? found : install("python3", "requests");
}

/** Once installed, they are found without a network. */
export const TOOLS = {
  wget: () => findOrInstall(["wget"], "wget"),
  python: findPython,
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
        process.version.startsWith(`v${major}.`) ? process.execPath : install("node", `nodejs=${major}`),
    ]),
  ),
};
