import { execaSync } from "execa";

interface Confinement {
  uid: number;
  gid: number;
  /** Shell commands that run first as the namespace's root, with mounts of their own. */
  steps?: string[];
  env?: Record<string, string>;
}

/** Runs a command where no packet can leave the machine, and returns its status. */
export function runOnLoopback(
  command: string[],
  { uid, gid, steps = [], env }: Confinement,
): number {
  // Only the namespace's root can bring loopback up. Programs treat root differently, so a second namespace leaves it.
  const script = [
    "ip link set lo up",
    ...steps,
    `exec unshare --map-user=${uid} --map-group=${gid} "$@"`,
  ];
  const confined = [steps.length > 0 ? "-rnm" : "-rn", "sh", "-c", script.join(" && "), "sh"];
  const options = {
    env: { ...env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    preferLocal: true,
    reject: false,
  };
  const probe = execaSync("unshare", [...confined, "true"], options);
  if (!probe.failed)
    return (
      execaSync("unshare", [...confined, ...command], { ...options, stdio: "inherit" }).exitCode ??
      1
    );
  console.error(
    `Cannot make a network namespace that has only loopback: ${probe.stderr || probe.code}`,
  );
  console.error(
    "That needs Linux with unprivileged user namespaces, util-linux 2.38 and iproute2.",
  );
  return 1;
}
