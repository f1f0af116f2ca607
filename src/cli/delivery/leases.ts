import type { Parcel } from "../../broker/access/read-lane.js";
import { formatDuration } from "../../model/duration.js";
import { explain } from "../../model/errors.js";
import type { Io } from "../io.js";

const RETRY_SECONDS = 2;
const LONGEST_WAIT_SECONDS = 86_400;

/** Renews the parcel's lease at half its life, until the returned function is called. */
export function keepAlive({ lane, lease }: Parcel, io: Io): () => void {
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const schedule = (secondsLeft: number, wait = secondsLeft / 2): void => {
    // Under a second is left only once the engine's maximum is reached.
    if (stopped || !lease?.renewable || secondsLeft < 1) return;
    const expiresAt = Date.now() + secondsLeft * 1000;
    const retry = (error: unknown): void => {
      const left = (expiresAt - Date.now()) / 1000;
      if (left > RETRY_SECONDS) schedule(left, RETRY_SECONDS);
      else if (!stopped) io.note(`warning: the lease of ${lane.id} is ending: ${explain(error).message}`);
    };
    timer = setTimeout(
      () => void lease.renew().then(schedule, retry),
      Math.min(wait, LONGEST_WAIT_SECONDS) * 1000,
    );
  };
  schedule(lease?.seconds ?? 0);
  return () => {
    stopped = true;
    clearTimeout(timer);
  };
}

export async function revokeAll(parcels: readonly Parcel[], io: Io): Promise<void> {
  const revoke = async ({ lane, lease }: Parcel): Promise<void> => {
    await lease?.revoke().catch((error: unknown) => {
      io.note(
        `warning: the lease of ${lane.id} lasts up to ${formatDuration(lease.seconds)} more: ${explain(error).message}`,
      );
    });
  };
  await Promise.all(parcels.map(revoke));
}

export function noteExpiry({ lane, lease }: Parcel, io: Io): void {
  if (!lease) return;
  const time = new Date(Date.now() + lease.seconds * 1000).toISOString().replace(/\.\d+/, "");
  io.note(`${lane.id} is leased, and expires in ${formatDuration(lease.seconds)}, at ${time}`);
}
