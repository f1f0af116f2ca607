import type { Finder } from "../mask/search/finder.js";
import type { Child } from "./child.js";
import type { Gate } from "./gate.js";
import type { PrivateFolder } from "./private-files.js";
import { Relay } from "./relay.js";
import { send, Supervisor } from "./signals.js";

/** After this long, warden starts its helper processes and builds the finder. A quicker child may need neither. */
const SETTLED_MS = 10;
/** How long a reader may stall once warden has been told to end. */
const GRACE_MS = 1000;

/** Looks after one child from its start until its output is through. */
export class Parent {
  readonly supervisor: Supervisor;
  readonly relays: Relay[];
  /** Whether output was dropped because warden was told to end while its reader was stalled. */
  gaveUp = false;
  #finder: Finder | undefined;
  #running = true;
  #toldToEnd = false;

  constructor(
    private readonly child: Child,
    private readonly folder: PrivateFolder,
    private readonly makeFinder: () => Finder,
    gate: Gate | undefined,
  ) {
    this.supervisor = new Supervisor(child.pid, folder.path);
    this.relays = child.outputs.map(
      (output) => new Relay(output, () => this.#prepare(), output.fd === 1 ? { gate } : {}),
    );
  }

  onSignal(signal: NodeJS.Signals): void {
    this.#toldToEnd = signal === "SIGTERM" || signal === "SIGHUP";
    if (this.#running) void this.supervisor.forward(signal);
    else if (!signal.startsWith("SIGUSR")) this.#giveUpAfter(SETTLED_MS);
  }

  /** `leave` takes over the streams that a background process keeps open. */
  async wait(leave: (relays: Relay[]) => Promise<void>): Promise<number> {
    const kill = (): void => void send(this.child.pid, "SIGKILL");
    process.once("exit", kill);
    const settled = afterInput(SETTLED_MS, () => {
      if (!this.#running) return;
      this.supervisor.watch();
      if (this.relays.length > 0) this.#prepare();
    });
    const status = await this.child.exited;
    this.#running = false;
    clearTimeout(settled);
    process.off("exit", kill);
    this.supervisor.stop();
    this.folder.remove();

    for (const relay of this.relays) relay.childEnded();
    if (this.#toldToEnd && status > 128) this.#giveUpAfter(GRACE_MS);
    const done = Promise.all(this.relays.map((relay) => relay.done));
    await Promise.race([done, new Promise<void>((resolve) => afterInput(SETTLED_MS, resolve))]);
    for (const relay of this.relays) if (relay.isOpen) await relay.caughtUp();
    const open = this.relays.filter((relay) => relay.isOpen);
    if (open.length > 0) await leave(open);
    await done;
    this.child.release?.();
    return status;
  }

  #prepare(): Finder {
    // Whoever sees the first output may answer it with a signal.
    this.supervisor.watch();
    this.#finder ??= this.makeFinder();
    return this.#finder;
  }

  #giveUpAfter(ms: number): void {
    afterInput(ms, () => {
      this.gaveUp = true;
      for (const relay of this.relays) relay.abandon();
    }).unref();
  }
}

/** A timer that lets waiting input and exits be handled first. */
function afterInput(ms: number, action: () => void): NodeJS.Timeout {
  return setTimeout(() => setImmediate(action), ms);
}
