// Runs a command on warden's own terminal, as if the shell had started it.
import { setTimeout as sleep } from "node:timers/promises";
import { processStatus } from "../os/processes.js";
import { isTerminal } from "../os/terminal.js";
import type { Child } from "./child.js";
import { catchSignals, send, SignalForwarder } from "./signals.js";

const INTERRUPTED = 130;
const SIGNAL_LAG_MS = 50;
/** How often to see whether a command has stopped, where a sandbox stands between and gets the signal for that. */
const LOOK_EVERY_MS = 100;

export interface Ending {
  /** 128+n for a signal. */
  status: number;
  /** Ctrl-C ended it. A shell leaves its loop or script only if warden then dies of that signal too. */
  wasInterrupted: boolean;
}

export async function runInForeground(start: () => Promise<Child>): Promise<Ending> {
  const received = new Set<NodeJS.Signals>();
  const early: NodeJS.Signals[] = [];
  let onSignal = (signal: NodeJS.Signals): void => void early.push(signal);
  const stopCatching = catchSignals((signal) => {
    received.add(signal);
    onSignal(signal);
  });
  try {
    const { pid, exited } = await start();
    const forwarder = new SignalForwarder(pid);
    forwarder.watch();
    onSignal = (signal) => void forwarder.forward(signal);
    for (const signal of early) send(pid, signal);
    const followStop = (): void => suspendWith(pid);
    if (isTerminal(0)) process.on("SIGCHLD", followStop);
    const isIndirect =
      isTerminal(0) && process.platform === "linux" && processStatus(pid)?.parent !== process.pid;
    const looking = isIndirect ? setInterval(followStop, LOOK_EVERY_MS) : undefined;
    const status = await exited;
    clearInterval(looking);
    process.off("SIGCHLD", followStop);
    forwarder.stop();
    // The news of the command's end can overtake the Ctrl-C that caused it.
    if (status === INTERRUPTED && !received.has("SIGINT")) await sleep(SIGNAL_LAG_MS);
    return {
      status,
      wasInterrupted: status === INTERRUPTED && received.has("SIGINT") && isTerminal(0),
    };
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
