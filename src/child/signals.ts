// Passes signals on to the child exactly once, and cleans up even if warden is killed outright.
import { type ChildProcess, spawn } from "node:child_process";

import { attempt } from "../os/attempt.js";

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;

export function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  return attempt(() => process.kill(pid, signal)) ?? false;
}

/** Calls `listener` in place of dying, until the returned function is called. */
export function catchSignals(listener: (signal: NodeJS.Signals) => void): () => void {
  for (const signal of FORWARDED) process.on(signal, listener);
  process.once("SIGHUP", ignoreHangUps);
  return () => {
    for (const signal of FORWARDED) process.off(signal, listener);
    process.off("SIGHUP", ignoreHangUps);
  };
}

/** Closing a terminal sends SIGHUP twice, once by way of the shell. The second must not cut the clean-up short. */
function ignoreHangUps(): void {
  process.on("SIGHUP", () => undefined);
}

/** A shell that reads its stdin, a pipe that closes when warden ends. It is given no secret. */
function startShell(script: string, args: readonly string[], detached: boolean): ChildProcess {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` };
  const helper = spawn("/bin/sh", ["-c", script, "warden-helper", ...args], {
    env,
    cwd: "/",
    detached,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return helper.on("error", () => undefined);
}

/**
 * A signal to the whole process group, such as Ctrl-C, reaches the child without warden's help, and
 * one to warden alone does not. Node does not say which it was, so an idle process waits in the same
 * group: if it died of the signal, the child has had it too.
 */
function startWitness(): (signal?: NodeJS.Signals) => Promise<boolean> {
  const witness = startShell("ulimit -c 0; exec cat", [], false);
  const cause = new Promise((resolve) =>
    witness.once("exit", (_, signal) => resolve(signal)).once("error", resolve),
  );
  return async (signal) => {
    witness.stdin?.destroy();
    return (await cause) === signal;
  };
}

export class SignalForwarder {
  #askWitness: ReturnType<typeof startWitness> | undefined;
  protected stopped = false;

  constructor(protected readonly pid: number) {}

  /** Starts the helper process, which a child that is over at once does without. */
  watch(): void {
    if (!this.stopped) this.#askWitness ??= startWitness();
  }

  async forward(signal: NodeJS.Signals): Promise<void> {
    const askWitness = this.#askWitness;
    if (askWitness) this.#askWitness = startWitness();
    const reachedGroup = await askWitness?.(signal);
    // A child that leads a group of its own did not get the signal that went to warden's group.
    const leftGroup = send(-this.pid, 0);
    if (!this.stopped && (!reachedGroup || leftGroup)) send(this.pid, signal);
  }

  /** To be called as soon as the child has ended, since its pid may be given to another. */
  stop(): void {
    this.stopped = true;
    void this.#askWitness?.();
    this.#askWitness = undefined;
  }
}

/** Also kills the child, and removes its files, if warden is killed. */
export class Supervisor extends SignalForwarder {
  #watchdog: ChildProcess | undefined;

  constructor(
    pid: number,
    private readonly privateFolder: string | undefined,
  ) {
    super(pid);
  }

  override watch(): void {
    super.watch();
    const script = 'read -r never; kill -9 "$1"; [ -z "$2" ] || rm -rf "$2"';
    if (!this.stopped)
      this.#watchdog ??= startShell(script, [String(this.pid), this.privateFolder ?? ""], true);
  }

  override stop(): void {
    this.#watchdog?.kill("SIGKILL");
    super.stop();
  }
}
