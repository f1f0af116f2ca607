import { closest, distance } from "fastest-levenshtein";

/** The candidate that `word` is likely a slip for. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0) return undefined;
  const lower = word.toLowerCase();
  const best = closest(lower, candidates);
  const slips = distance(lower, best);
  const longer = slips > 1 ? candidates.find((candidate) => candidate.includes(lower)) : undefined;
  const mostSlips = Math.max(word.length > 3 ? 2 : 1, word.length / 3);
  return longer ?? (slips <= mostSlips ? best : undefined);
}
