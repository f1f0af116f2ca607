import type { Finder } from "../mask/finder.js";
import type { Child } from "./child.js";
import type { PrivateFolder } from "./private-files.js";
import { Relay } from "./relay.js";
import { keepDraining, send, Supervisor } from "./signals.js";

/** A child that is still running after this long is worth preparing for. */
const SETTLED_MS = 10;
/** How long background processes may keep the child's streams open after it. */
const GRACE_MS = 1000;

/** Looks after one child from its start until its output is through. */
export class Parent {
  readonly supervisor: Supervisor;
  readonly relays: Relay[];
  /** Whether output was dropped because warden was told to end while its reader was stalled. */
  gaveUp = false;
  /** Whether a background process still held a stream when warden stopped relaying it. */
  leftBackgroundProcess = false;
  #finder: Finder | undefined;
  #running = true;
  #toldToEnd = false;

  constructor(
    private readonly child: Child,
    private readonly folder: PrivateFolder,
    private readonly makeFinder: () => Finder,
  ) {
    this.supervisor = new Supervisor(child.pid, folder.path);
    this.relays = child.outputs.map((output) => new Relay(output, () => this.#prepare()));
  }

  onSignal(signal: NodeJS.Signals): void {
    this.#toldToEnd = signal === "SIGTERM" || signal === "SIGHUP";
    if (this.#running) void this.supervisor.forward(signal);
    else if (!signal.startsWith("SIGUSR")) this.#cutOff(true);
  }

  async wait(): Promise<number> {
    const kill = (): void => void send(this.child.pid, "SIGKILL");
    process.once("exit", kill);
    const settled = afterInput(SETTLED_MS, () => {
      if (this.#running) this.supervisor.watch();
      if (this.#running && this.relays.length > 0) this.#prepare();
    });
    const status = await this.child.exited;
    this.#running = false;
    clearTimeout(settled);
    process.off("exit", kill);
    this.supervisor.stop();
    this.folder.remove();

    for (const relay of this.relays) relay.childEnded();
    const grace = afterInput(GRACE_MS, () => this.#cutOff(this.#toldToEnd && status > 128));
    await Promise.all(this.relays.map((relay) => relay.done));
    clearTimeout(grace);
    this.child.release?.();
    return status;
  }

  #prepare(): Finder {
    // Whoever sees the first output may answer it with a signal.
    this.supervisor.watch();
    return (this.#finder ??= this.makeFinder());
  }

  #cutOff(mustEnd: boolean): void {
    for (const relay of this.relays.filter(({ output }) => !output.source.destroyed)) {
      this.leftBackgroundProcess = true;
      keepDraining(relay.output.source);
      relay.cutOff();
    }
    if (!mustEnd) return;
    afterInput(SETTLED_MS, () => {
      this.gaveUp = true;
      for (const relay of this.relays) relay.abandon();
    }).unref();
  }
}

/** A timer that lets waiting input and exits be handled first. */
function afterInput(ms: number, action: () => void): NodeJS.Timeout {
  return setTimeout(() => setImmediate(action), ms);
}
