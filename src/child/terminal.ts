// Gives the child a pseudo-terminal, so that it keeps colour, size and line editing behind the mask.
import { spawnSync } from "node:child_process";
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { ReadStream } from "node:tty";
import { attempt } from "../os/attempt.js";
import { errorCode } from "../os/files.js";
import { statFields } from "../os/processes.js";
import { which } from "../os/which.js";
import type { Child, Launch } from "./child.js";
import { withCallersCoreDumps } from "./core-dumps.js";
import type { Channel } from "./pipes.js";
import { loadPty, type Pty } from "./pty.js";

const RETRY_INPUT_MS = 5;
/** The child keeps warden's user and group. */
const SAME_ID = -1;

/** Runs the child wholly on a terminal of its own. Undefined where it has to be started otherwise. */
export function spawnOnTerminal(launch: Launch): Child | undefined {
  // The terminal library cannot say why a program did not start, so that is left to the usual way.
  if (!isForeground() || !which(launch.program, launch.env, launch.cwd)) return undefined;
  const pty = loadPty();
  // Asked before the child starts, since Node makes plain streams of a terminal that has been closed.
  if (!pty || !process.stdin.isTTY || !process.stdout.isTTY) return undefined;
  process.stdin.on("error", () => undefined);
  let onExit: (status: number, signal: number) => void;
  const exited = new Promise<number>((resolve) => {
    onExit = (status, signal) => resolve(signal ? 128 + signal : status);
  });
  const { columns, rows } = process.stdout;
  const {
    pid,
    fd: master,
    pty: path,
  } = withCallersCoreDumps(launch, ({ program, args, env, cwd }) => {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    return pty.native.fork(
      program,
      args,
      variables,
      cwd,
      columns,
      rows,
      SAME_ID,
      SAME_ID,
      true,
      pty.helper,
      onExit,
    );
  });
  // warden keeps the child's end open too. Otherwise a child that closes its streams would get SIGHUP.
  const slave = openSlave(path);
  const source = readMaster(pty, master, process.stdout);
  const stopTyping = forwardTyping(master);
  const finish = (status: number): number => {
    stopTyping();
    closeSync(slave);
    return status;
  };
  const release = (): void => void process.stdin.setRawMode(false);
  return {
    pid,
    exited: exited.then(finish),
    outputs: [{ source, fd: 1, carriesErrors: true, isTerminal: true }],
    release,
  };
}

/** A terminal for one stream, when the others are redirected and the keyboard stays with the real one. */
export function openOutputTerminal(fd: number): Channel | undefined {
  const pty = loadPty();
  if (!pty) return undefined;
  const real = fd === 1 ? process.stdout : process.stderr;
  const { master, slave, pty: path } = pty.native.open(real.columns, real.rows);
  // The library's descriptor would stay open in the child under its own number. One that Node opens does not.
  const childFd = openSlave(path);
  closeSync(slave);
  keepNewlines(childFd);
  return { childFd, source: readMaster(pty, master, real) };
}

function openSlave(path: string): number {
  return openSync(path, constants.O_RDWR | constants.O_NOCTTY);
}

/** Of two terminals in a row, only one may turn a newline into a carriage return and a newline. */
function keepNewlines(fd: number): void {
  spawnSync("stty", ["-opost"], {
    env: { PATH: process.env.PATH },
    stdio: [fd, "ignore", "ignore"],
  });
}

function readMaster(pty: Pty, master: number, real: NodeJS.WriteStream): ReadStream {
  const source = new ReadStream(master);
  const resize = (): void => pty.native.resize(master, real.columns, real.rows);
  real.on("resize", resize);
  source.once("close", () => real.off("resize", resize));
  // Node takes a hang-up for the end while the terminal still holds output.
  source.once("end", () => {
    for (let chunk = readNow(master); chunk; chunk = readNow(master)) source.emit("data", chunk);
  });
  return source;
}

function readNow(fd: number): Buffer | undefined {
  const chunk = Buffer.alloc(4096);
  const length = attempt(() => readSync(fd, chunk));
  return length ? chunk.subarray(0, length) : undefined;
}

/** Every key goes to the child's terminal, which echoes it and turns Ctrl-C into its one signal. */
function forwardTyping(master: number): () => void {
  const keyboard = process.stdin.setRawMode(true);
  keepNewlines(0);
  let retry: NodeJS.Timeout | undefined;
  const send = (keys: Buffer): void => {
    let sent = 0;
    try {
      sent = writeSync(master, keys);
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") return;
    }
    if (sent === keys.length) {
      keyboard.resume();
      return;
    }
    keyboard.pause();
    retry = setTimeout(send, RETRY_INPUT_MS, keys.subarray(sent));
  };
  keyboard.on("data", send);
  return () => {
    clearTimeout(retry);
    keyboard.off("data", send).pause();
  };
}

/** A background job that took the keyboard would be stopped. */
function isForeground(): boolean {
  if (process.platform === "linux") {
    const { 2: group, 5: foreground } = statFields("self");
    return group !== undefined && (group === foreground || foreground === "-1");
  }
  // A sandbox may refuse `ps`. The keyboard is then left alone.
  const { status, stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(process.pid)], {
    encoding: "utf8",
  });
  return status === 0 && stdout.includes("+");
}
