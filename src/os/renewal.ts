const LONGEST_WAIT_SECONDS = 3600;
const RETRY_SECONDS = { least: 0.25, most: 10 };

interface Renewable {
  /** The seconds that it then has left, or 0 if there is nothing more to renew. A failure is tried again. */
  renew(): Promise<number>;
  /** Told of a failure that leaves no time for another try. */
  onEnding?(error: unknown): void;
}

/**
 * Renews a token or lease at half its life, until the returned function is called. If `seconds` is not known, the
 * first renewal is at once. It keeps no process alive.
 */
export function keepRenewed(renewable: Renewable, seconds?: number): () => void {
  let expiresAt = Infinity;
  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;
  const secondsLeft = (): number => (expiresAt - Date.now()) / 1000;

  function stop(): void {
    isStopped = true;
    clearTimeout(timer);
  }

  function schedule(wait: number, tries: number): void {
    clearTimeout(timer);
    if (!isStopped)
      timer = setTimeout(tryRenewal, Math.min(wait, LONGEST_WAIT_SECONDS) * 1000, tries).unref();
  }

  function onRenewed(life: number): void {
    expiresAt = Date.now() + life * 1000;
    if (life > 0) schedule(life / 2, 0);
    else stop();
  }

  function tryRenewal(tries: number): void {
    // The next try is set first, since in an outage this one may get no answer at all.
    schedule(retryWait(tries, secondsLeft()), tries + 1);
    renewable.renew().then(onRenewed, (error: unknown) => {
      if (!isStopped && secondsLeft() <= RETRY_SECONDS.least) renewable.onEnding?.(error);
    });
  }

  if (seconds === undefined) tryRenewal(0);
  else onRenewed(seconds);
  return stop;
}

/** Tries grow rarer as an outage goes on, and closer again as the time runs out. */
function retryWait(tries: number, secondsLeft: number): number {
  // Someone else may have renewed it.
  if (secondsLeft <= 0) return RETRY_SECONDS.most;
  return Math.max(RETRY_SECONDS.least, Math.min(2 ** tries, secondsLeft / 3, RETRY_SECONDS.most));
}
