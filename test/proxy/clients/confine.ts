import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execaSync } from "execa";

const USER = 1000;
export const NAMES = ["api", "other", "s3"].map((name) => `${name}.example.test`);

/**
 * Runs a command where no packet can leave the machine, and returns its status. There the names above are
 * loopback, any port is free, and the user is `tester`.
 */
export function runConfined(command: string[]): number {
  const folder = mkdtempSync(join(tmpdir(), "warden-confined-"));
  writeFileSync(join(folder, "hosts"), `127.0.0.1 localhost ${NAMES.join(" ")}\n`);
  writeFileSync(join(folder, "passwd"), `tester:x:${USER}:${USER}::${folder}:/bin/sh\n`);
  // Only the namespace's root can do these. Servers treat root differently, so a second namespace leaves it.
  const steps = [
    "ip link set lo up",
    "echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start",
    ...["hosts", "passwd"].map((name) => `mount --bind "$0/${name}" /etc/${name}`),
    `exec unshare --map-user=${USER} --map-group=${USER} "$@"`,
  ];
  const confined = ["-rnm", "sh", "-c", steps.join(" && "), folder];
  const options = { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` }, preferLocal: true, reject: false };
  try {
    const probe = execaSync("unshare", [...confined, "true"], options);
    if (!probe.failed)
      return execaSync("unshare", [...confined, ...command], { ...options, stdio: "inherit" }).exitCode ?? 1;
    console.error(`Cannot make a network namespace that has only loopback: ${probe.stderr || probe.code}`);
    console.error("That needs Linux with unprivileged user namespaces, util-linux 2.38 and iproute2.");
    return 1;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
