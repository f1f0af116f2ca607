// The native half of @lydell/node-pty. Its JavaScript half sets TERM and PWD, and drops the output
// that is still unread 200 ms after an exit. package.json pins the version for this reason.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Launch } from "./child.js";

interface Size {
  columns: number;
  rows: number;
}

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

export class Pty {
  constructor(
    private readonly native: NativePty,
    /** The program through which macOS starts a child. */
    private readonly helper: string,
  ) {}

  fork(
    { program, args, env, cwd }: Launch,
    { columns, rows }: Size,
  ): { pid: number; master: number; path: string; exited: Promise<number> } {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    let onExit: (status: number, signal: number) => void = () => undefined;
    const exited = new Promise<number>((resolve) => {
      onExit = (status, signal) => resolve(signal ? 128 + signal : status);
    });
    const { pid, fd, pty } = this.native.fork(
      program,
      args,
      variables,
      cwd,
      columns,
      rows,
      -1,
      -1,
      true,
      this.helper,
      onExit,
    );
    return { pid, master: fd, path: pty, exited };
  }

  open({ columns, rows }: Size): { master: number; slave: number; path: string } {
    const { master, slave, pty } = this.native.open(columns, rows);
    return { master, slave, path: pty };
  }

  resize(master: number, { columns, rows }: Size): void {
    this.native.resize(master, columns, rows);
  }
}

/** Undefined where the optional package is not installed, or was not built for this system. */
export function loadPty(): Pty | undefined {
  try {
    const entry = createRequire(join(__dirname, "pty.js")).resolve("@lydell/node-pty");
    const fromPackage = createRequire(entry);
    const binary = fromPackage.resolve(
      `@lydell/node-pty-${process.platform}-${process.arch}/pty.node`,
    );
    return new Pty(fromPackage(binary) as NativePty, join(dirname(binary), "spawn-helper"));
  } catch {
    return undefined;
  }
}
