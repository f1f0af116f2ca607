// Runs a command on warden's own terminal, as if the shell had started it.
import { processStatus } from "../os/processes.js";
import { isTerminal } from "../os/terminal.js";
import type { Launch } from "./child.js";
import { catchSignals, send, SignalForwarder } from "./signals.js";
import { spawnChild } from "./spawn.js";

const INTERRUPTED = 130;

export interface Ending {
  /** 128+n for a signal. */
  status: number;
  /** Ctrl-C ended it. A shell leaves its loop or script only if warden then dies of that signal too. */
  wasInterrupted: boolean;
}

export async function runInForeground(launch: Launch): Promise<Ending> {
  const received = new Set<NodeJS.Signals>();
  const early: NodeJS.Signals[] = [];
  let onSignal = (signal: NodeJS.Signals): void => void early.push(signal);
  const stopCatching = catchSignals((signal) => {
    received.add(signal);
    onSignal(signal);
  });
  try {
    const { pid, exited } = await spawnChild(launch, false);
    const forwarder = new SignalForwarder(pid);
    forwarder.watch();
    onSignal = (signal) => void forwarder.forward(signal);
    for (const signal of early) send(pid, signal);
    const followStop = (): void => suspendWith(pid);
    if (isTerminal(0)) process.on("SIGCHLD", followStop);
    const status = await exited;
    process.off("SIGCHLD", followStop);
    forwarder.stop();
    return { status, wasInterrupted: status === INTERRUPTED && received.has("SIGINT") && isTerminal(0) };
  } finally {
    stopCatching();
  }
}

/** A full-screen program may answer Ctrl-Z by stopping only itself, and the shell watches only warden. */
function suspendWith(pid: number): void {
  if (!processStatus(pid)?.isStopped) return;
  // This returns once the job is resumed, or at once where no shell could resume it.
  send(0, "SIGTSTP");
  send(pid, "SIGCONT");
}
