import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";

const hexPort = (port = 0): string => port.toString(16).toUpperCase().padStart(4, "0");

/** Whether a loopback connection comes from another user. Only Linux can tell: elsewhere, false. */
export async function isFromOtherUser({ remotePort, localPort }: Socket): Promise<boolean> {
  // A row has both addresses, the state (01 is "established"), three counters, and the user's id.
  const row = new RegExp(
    `:${hexPort(remotePort)} \\w+:${hexPort(localPort)} 01 \\S+ \\S+ \\S+ +(\\d+)`,
  );
  for (const table of ["tcp", "tcp6"]) {
    const text = await readFile(`/proc/net/${table}`, "latin1").catch(() => "");
    const user = row.exec(text)?.[1];
    if (user !== undefined) return Number(user) !== process.getuid?.();
  }
  return false;
}
