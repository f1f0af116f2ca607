// Node connects a child by sockets, which differ from pipes in ways that scripts notice: on Linux
// `> /dev/stderr` fails on one, and stdout and stderr cannot share one to keep their order.
import { spawnSync } from "node:child_process";
import {
  type BigIntStats,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  unlinkSync,
} from "node:fs";
import { Socket } from "node:net";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { attempt } from "../os/attempt.js";
import { randomWord } from "../os/files.js";
import type { Env } from "../os/folders.js";
import { ownPipes, READ_NOW, SYSTEM_PATH } from "../os/named-pipes.js";

const PIPE_BYTES = 64 * 1024;

/** Linux's flag for a descriptor that only names a file. */
const O_PATH = 0o10000000;

const WAKE_EVERY_MS = 100;

/** The end that the child writes to, and the end that warden reads. */
export interface Channel {
  childFd: number;
  source: Readable;
}

export function isSameTarget(a: number, b: number): boolean {
  const first = fstatSync(a, { bigint: true });
  const second = fstatSync(b, { bigint: true });
  return first.dev === second.dev && first.ino === second.ino;
}

/** Real pipes, or none where they cannot be made and sockets have to do. They keep no name on disk. */
export function openPipes(count: number, env: Env): Channel[] {
  if (count === 0 || process.platform !== "linux") return [];
  const stem = resolve(env.TMPDIR || "/tmp", `warden-${process.pid}-${randomWord()}`);
  const paths = Array.from({ length: count }, (_, at) => `${stem}.${at}`);
  const { status } = spawnSync("mkfifo", ["-m", "600", ...paths], {
    env: { PATH: SYSTEM_PATH },
    stdio: "ignore",
  });
  return status === 0 ? paths.map(openPipe) : [];
}

function openPipe(path: string): Channel {
  const handle = openSync(path, O_PATH);
  const fd = openSync(path, READ_NOW);
  const childFd = openSync(path, constants.O_WRONLY);
  unlinkSync(path);
  const buffer = Buffer.allocUnsafeSlow(PIPE_BYTES);
  const callback = (length: number): boolean => source.emit("data", buffer.subarray(0, length));
  const options = { fd, readable: true, writable: false, onread: { buffer, callback } };
  const source: Socket = new Socket(options);
  // Once warden stops reading, a child that opens /dev/stdout would wait for ever for a reader. So warden
  // keeps opening the pipe for a moment, which lets that child go on and get its SIGPIPE.
  source.once("close", () => {
    if (source.readableEnded) closeSync(handle);
    else setInterval(wakeOpeners, WAKE_EVERY_MS, handle).unref();
  });
  return { childFd, source };
}

function wakeOpeners(handle: number): void {
  const path = `/proc/self/fd/${handle}`;
  if (existsSync(path)) closeSync(openSync(path, READ_NOW));
}

/**
 * The descriptors above stderr that the caller opened for the child, as in `3<file` or `<(command)`.
 * Node's own pipes show both ends here, and a copy of stdout would bypass the mask, so whatever is
 * open twice stays behind.
 */
export function inheritedDescriptors(): number[] {
  const open = (existsSync("/dev/fd") ? readdirSync("/dev/fd") : []).map(Number).flatMap((fd) => {
    // The listing's own descriptor is closed by now.
    const stats = attempt(() => fstatSync(fd, { bigint: true }));
    return stats ? { fd, stats } : [];
  });
  // macOS shows Node's event queue as a pipe with no permissions.
  const isData = (stats: BigIntStats): boolean =>
    stats.isFile() || stats.isDirectory() || (stats.isFIFO() && (stats.mode & 0o777n) > 0n);
  const isOpenTwice = ({ dev, ino }: BigIntStats): boolean =>
    open.filter(({ stats }) => stats.dev === dev && stats.ino === ino).length > 1;
  return open
    .filter(({ fd, stats }) => fd > 2 && !ownPipes.has(fd) && isData(stats) && !isOpenTwice(stats))
    .map(({ fd }) => fd);
}
