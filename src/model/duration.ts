import { usageError } from "./errors.js";

const SECONDS = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

/** Seconds in `90`, `90s`, `2m`, `1h30m` or `7d`. */
export function parseDuration(text: string, flag: string): number {
  const parts = /^(\d+[wdhms])*\d+[wdhms]?$/.test(text) ? [...text.matchAll(/(\d+)(\D?)/g)] : [];
  const seconds = parts.reduce(
    (sum, [, amount, unit]) =>
      sum + Number(amount) * SECONDS[(unit || "s") as keyof typeof SECONDS],
    0,
  );
  if (seconds > 0 && seconds < 2 ** 31) return seconds;
  throw usageError(`${flag} is not a duration`, "write it as 30s, 2m, 1h or 7d");
}

/** A duration in its largest whole unit. */
export function formatDuration(seconds: number): string {
  const unit = (["d", "h", "m"] as const).find((name) => seconds >= SECONDS[name]) ?? "s";
  return `${Math.max(0, Math.floor(seconds / SECONDS[unit]))}${unit}`;
}

export function formatAge(time: string): string {
  const elapsed = Date.now() - Date.parse(time);
  return Number.isNaN(elapsed) ? "?" : formatDuration(elapsed / 1000);
}

/** An ISO time without its fraction of a second. */
export function timeToSeconds(time: string): string {
  return time.replace(/\.\d+/, "");
}
