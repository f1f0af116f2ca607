import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort, waitFor } from "./dev-server.js";
import { findOrInstall, install, onPath } from "./tools.js";
import { isRoot, NOBODY, UNPRIVILEGED } from "./unprivileged.js";

const sshd = onPath("sshd", ["/usr/sbin"]) ?? findOrInstall(["sshd"], "openssh");
const nssWrapper = isRoot ? install("nss_wrapper.pl", "nss_wrapper") : undefined;

export const canStartSshd = Boolean(sshd && (nssWrapper || !isRoot));
export const sshTool = (name: string) => onPath(name) ?? join(dirname(sshd), name);

/**
 * As root, sshd wants a user and a folder of its own on the machine. As anyone else it logs in only that user,
 * and nobody has no shell. So nss_wrapper gives it a list of users from the sandbox.
 */
function accountIn(box) {
  if (!isRoot) return { user: userInfo().username, variables: [] };
  box.write("passwd", `tester:x:${NOBODY}:${NOBODY}::${box.home}:/bin/sh\n`);
  box.write("group", `tester:x:${NOBODY}:\n`);
  const variables = [
    `LD_PRELOAD=${join(dirname(nssWrapper), "../lib/libnss_wrapper.so")}`,
    `NSS_WRAPPER_PASSWD=${box.path("passwd")}`,
    `NSS_WRAPPER_GROUP=${box.path("group")}`,
  ];
  return { user: "tester", variables };
}

/** A real sshd on loopback, until the test ends. `user` is the one who can log in. */
export async function startSshd(box, ownSettings: Record<string, string>) {
  const port = await freePort();
  await box.run(sshTool("ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-f", "host"]);
  const settings = {
    ListenAddress: `127.0.0.1:${port}`,
    HostKey: box.path("host"),
    AuthorizedKeysFile: "none",
    PidFile: "none",
    AuthenticationMethods: "publickey",
    StrictModes: "no",
    PermitUserRC: "no",
    SetEnv: `HOME=${box.home}`,
    ...ownSettings,
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name} ${value}\n`);
  box.write("sshd_config", lines.join(""));
  const { user, variables } = accountIn(box);
  const [program, ...args] = [...UNPRIVILEGED, "env", ...variables, sshd];
  const daemon = box.run(program, [...args, "-D", "-e", "-f", box.path("sshd_config")]);
  onTestFinished(() => void daemon.kill());
  let log = "";
  daemon.stderr.on("data", (text) => (log += text));
  await waitFor("sshd", () => log.includes("listening"), 20).catch(() => {
    throw new Error(`sshd did not start: ${log}`);
  });
  return { port, user, hostKey: box.read("host.pub"), log: () => log };
}
