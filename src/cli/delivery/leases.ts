import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { LeaseTerms } from "../../broker/access/deliver.js";
import { catchSignals } from "../../child/signals.js";
import { explain } from "../../model/errors.js";
import type { Cli } from "../cli.js";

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
      await Promise.race([work.catch(() => undefined), sleep(GRACE_MS)]);
      process.exitCode = 128 + constants.signals[signal];
      return undefined;
    },
  };
}

const RETRY_SECONDS = 2;
const LONGEST_WAIT_SECONDS = 86_400;

/** Renews each lease at half its life, until the returned function is called. */
export function keepAlive(cli: Cli, id: string, leases: readonly LeaseTerms[]): () => void {
  const stop = new AbortController();
  const renewInTime = async ({ lane, seconds }: LeaseTerms): Promise<void> => {
    let expiresAt = Date.now() + seconds * 1000;
    // Under a second is left only once the engine's maximum is reached.
    for (let wait = seconds / 2; wait >= 0.5;) {
      await sleep(Math.min(wait, LONGEST_WAIT_SECONDS) * 1000, undefined, stop);
      try {
        const left = await cli.ask("renewLease", { id, lane });
        [expiresAt, wait] = [Date.now() + left * 1000, left / 2];
      } catch (error) {
        wait = expiresAt - Date.now() > RETRY_SECONDS * 1000 ? RETRY_SECONDS : 0;
        if (wait === 0 && !stop.signal.aborted)
          cli.io.note(`warning: the lease of ${lane} is ending: ${explain(error).message}`);
      }
    }
  };
  // It fails only by being stopped.
  for (const lease of leases) if (lease.renewable) renewInTime(lease).catch(() => undefined);
  return () => stop.abort();
}
