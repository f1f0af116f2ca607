import { setTimeout as sleep } from "node:timers/promises";
import { Rejection, TOO_MANY_STRINGS } from "./failures.js";
import type { Connection } from "./settings.js";
import { NoReply } from "./transport.js";

/** Raft's default timing elects a leader within about 15 seconds. */
const ELECTION_MS = 25_000;
const RATE_LIMIT_MS = 5000;
const BRIEF_FAULT_MS = 400;

interface RetryPolicy {
  /** How long to keep trying. */
  retryForMs: number;
  /** The server is known to have done nothing, so any request can be sent again. */
  safeToResend: boolean;
}

function retryPolicyFor(error: unknown): RetryPolicy | undefined {
  if (error instanceof NoReply) {
    if (!/^(ECONN|EPIPE|EAI_AGAIN)/.test(error.code)) return undefined;
    // A standby points at a dead leader until the election ends.
    const retryForMs = error.redirected ? ELECTION_MS : BRIEF_FAULT_MS;
    return { retryForMs, safeToResend: error.code === "ECONNREFUSED" };
  }
  if (!(error instanceof Rejection) || error.says(/is sealed/) || error.says(TOO_MANY_STRINGS))
    return undefined;
  const isUpgrading = error.says(/Upgrading from non-versioned|Waiting for the primary to upgrade/);
  if (error.status === 429 || error.status === 412 || isUpgrading)
    return { retryForMs: RATE_LIMIT_MS, safeToResend: true };
  if (error.status < 500 || error.status === 501) return undefined;
  if (error.says(/node not (found|active)|no active (Vault|OpenBao)? ?instance/i))
    return { retryForMs: ELECTION_MS, safeToResend: true };
  const election = error.says(/leader|forward|standby|context canceled/i);
  return { retryForMs: election ? ELECTION_MS : BRIEF_FAULT_MS, safeToResend: false };
}

/** Runs `attempt` again after a temporary failure. One that is not `repeatable` is resent only if it surely did nothing. */
export async function withRetries<T>(
  { maxRetries, timeoutMs }: Connection,
  repeatable: boolean,
  attempt: () => Promise<T>,
): Promise<T> {
  const start = Date.now();
  let retryForMs = 0;
  for (let retries = 0; ; retries++) {
    try {
      return await attempt();
    } catch (error) {
      const policy = retryPolicyFor(error);
      if (!policy || !(repeatable || policy.safeToResend)) throw error;
      // An election shows as several kinds of failure in turn.
      retryForMs = Math.max(retryForMs, policy.retryForMs);
      const backoff = Math.min(100 * 2 ** retries, 1000) * (0.5 + Math.random() / 2);
      const wait = Math.max(backoff, error instanceof Rejection ? error.retryAfterMs : 0);
      const limit = Math.min(maxRetries === undefined ? retryForMs : Infinity, timeoutMs);
      if (retries === maxRetries || Date.now() - start + wait > limit) throw error;
      await sleep(wait);
    }
  }
}

/** Pauses between attempts, in milliseconds. Brief where lag is only suspected, long where it is known. */
export const BRIEF_LAG = [50, 150, 400];
export const LONG_LAG = [20, 50, 100, 200, 400, 400, 800, 1000, 2000, 2000, 3000];

/** An OpenBao standby answers from its own copy, which may not hold what the leader has just written. */
export async function retryWhileStale<T>(
  mayBeStale: (error: unknown) => boolean | Promise<boolean>,
  attempt: () => Promise<T>,
  waits = LONG_LAG,
): Promise<T> {
  for (const wait of waits) {
    try {
      return await attempt();
    } catch (error) {
      if (!(await mayBeStale(error))) throw error;
    }
    await sleep(wait);
  }
  return attempt();
}
