import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runOnLoopback } from "../../support/confine.js";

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
  const steps = [
    "echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start",
    ...["hosts", "passwd"].map((name) => `mount --bind "$CONFINED_ETC/${name}" /etc/${name}`),
  ];
  try {
    return runOnLoopback(command, { uid: USER, gid: USER, steps, env: { CONFINED_ETC: folder } });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
