// The native half of @lydell/node-pty. Its JavaScript half sets TERM and PWD, and drops the output
// that is still unread 200 ms after an exit. package.json pins the version for this reason.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { attempt } from "../os/attempt.js";
interface NativePty {
  fork(
    program: string,
    args: readonly string[],
    env: string[],
    cwd: string,
    columns: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    helper: string,
    onExit: (status: number, signal: number) => void,
  ): { pid: number; fd: number; pty: string };
  open(columns: number, rows: number): { master: number; slave: number; pty: string };
  resize(master: number, columns: number, rows: number): void;
}

export interface Pty {
  native: NativePty;
  /** The program through which macOS starts a child. */
  helper: string;
}

/** Undefined where the optional package is not installed, or was not built for this system. */
export function loadPty(): Pty | undefined {
  return attempt(() => {
    const entry = createRequire(join(__dirname, "pty.js")).resolve("@lydell/node-pty");
    const load = createRequire(entry);
    const binary = load.resolve(`@lydell/node-pty-${process.platform}-${process.arch}/pty.node`);
    return { native: load(binary) as NativePty, helper: join(dirname(binary), "spawn-helper") };
  });
}
