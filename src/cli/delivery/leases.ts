import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { LeaseTerms } from "../../broker/access/deliver.js";
import { catchSignals } from "../../child/signals.js";
import { explain } from "../../model/errors.js";
import { keepRenewed } from "../../os/renewal.js";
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

/** Renews each lease, until the returned function is called. */
export function keepAlive(cli: Cli, id: string, leases: readonly LeaseTerms[]): () => void {
  const keep = ({ lane, seconds }: LeaseTerms): (() => void) => {
    const onEnding = (error: unknown): void => {
      stop();
      cli.io.note(`warning: the lease of ${lane} is ending: ${explain(error).message}`);
    };
    const stop = keepRenewed(
      { renew: () => cli.ask("renewLease", { id, lane }), onEnding },
      seconds,
    );
    return stop;
  };
  const stops = leases.filter(({ renewable }) => renewable).map(keep);
  return () => stops.forEach((stop) => stop());
}
