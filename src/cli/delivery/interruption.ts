import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { catchSignals } from "../../child/signals.js";

/** How long a lease that is on its way is waited for, so that it can be revoked. */
const GRACE_MS = 2000;

interface Interruption {
  /** Gives undefined, with the exit status set, if a signal comes first. */
  race<T>(work: Promise<T>): Promise<T | undefined>;
  stop(): void;
}

/** Keeps a signal from ending warden while it holds a lease. */
export function catchInterruption(): Interruption {
  let stop = (): void => undefined;
  const caught = new Promise<NodeJS.Signals>((resolve) => (stop = catchSignals(resolve)));
  return {
    stop,
    async race(work) {
      const signal = await Promise.race([work.then(() => undefined), caught]);
      if (!signal) return work;
      await Promise.race([work, sleep(GRACE_MS)]);
      process.exitCode = 128 + constants.signals[signal];
      return undefined;
    },
  };
}
