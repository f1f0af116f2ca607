import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";

const hexPort = (port = 0): string => port.toString(16).toUpperCase().padStart(4, "0");

/** Whether the system shows the other end of a loopback connection to be another user's. Only Linux tells. */
export async function isOtherUsers({ remotePort, localPort }: Socket): Promise<boolean> {
  const row = new RegExp(
    `:${hexPort(remotePort)} \\w+:${hexPort(localPort)} 01 \\S+ \\S+ \\S+ +(\\d+)`,
  );
  for (const table of ["tcp", "tcp6"]) {
    const [, user] = row.exec(await readFile(`/proc/net/${table}`, "latin1").catch(() => "")) ?? [];
    if (user !== undefined) return Number(user) !== process.getuid?.();
  }
  return false;
}
