import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync } from "node:fs";
import { constants } from "node:os";
import { errorCode } from "../os/files.js";
import type { Env } from "../os/folders.js";
import { isTerminal } from "../os/terminal.js";
import type { Child, Launch, Output } from "./child.js";
import { withCallersCoreDumps } from "./core-dumps.js";
import { type Channel, inheritedDescriptors, isSameTarget, openPipes } from "./pipes.js";
import { startFailure } from "./start-failure.js";

/** Starts the child on warden's own stdin. Unless `masked`, it writes to warden's streams too. */
export async function spawnChild(launch: Launch, masked: boolean): Promise<Child> {
  const extra = inheritedDescriptors();
  const merged = masked && isSameTarget(1, 2);
  const maskedFds = merged ? [1] : [1, 2];
  const channels = await openChannels(masked ? maskedFds : [], launch.env);
  const streamFor = (fd: number): number | "pipe" | "inherit" => {
    if (!masked) return "inherit";
    return channels.get(merged ? 1 : fd)?.childFd ?? "pipe";
  };
  const stdio: StdioOptions = ["inherit", streamFor(1), streamFor(2)];
  for (let fd = 3; fd <= Math.max(...extra); fd++) stdio.push(extra.includes(fd) ? fd : "ignore");

  let subprocess: ChildProcess;
  try {
    subprocess = withCallersCoreDumps(launch, ({ program, args, env }) =>
      spawn(program, args, { env, stdio }),
    );
    // Node throws some causes, and emits the others a moment later.
    if (subprocess.pid === undefined) await once(subprocess, "spawn");
  } catch (error) {
    for (const { source } of channels.values()) source.destroy();
    throw startFailure(launch.program, errorCode(error));
  } finally {
    for (const { childFd } of channels.values()) closeSync(childFd);
  }

  const outputs = ([1, 2] as const).flatMap((fd): Output[] => {
    const source = channels.get(fd)?.source ?? subprocess.stdio[fd];
    return source
      ? [{ source, fd, carriesErrors: fd === 2 || merged, isTerminal: isTerminal(fd) }]
      : [];
  });
  return { pid: subprocess.pid as number, exited: exitStatus(subprocess), outputs };
}

/** 128+n for a signal. */
export function exitStatus(subprocess: ChildProcess): Promise<number> {
  return new Promise((resolve) => {
    subprocess.once("exit", (status, signal) =>
      resolve(signal ? 128 + constants.signals[signal] : (status ?? 1)),
    );
  });
}

/** Gives the child a terminal where warden has one, and else a pipe. A stream that is left out gets Node's socket. */
async function openChannels(fds: readonly number[], env: Env): Promise<Map<number, Channel>> {
  const channels = new Map<number, Channel>();
  for (const fd of fds.filter(isTerminal)) {
    const channel = (await import("./terminal.js")).openOutputTerminal(fd);
    if (channel) channels.set(fd, channel);
  }
  const piped = fds.filter(
    (fd) => !channels.has(fd) && (fds.length === 1 || !fstatSync(fd).isSocket()),
  );
  openPipes(piped.length, env).forEach((channel, at) => channels.set(piped[at] ?? 1, channel));
  return channels;
}
