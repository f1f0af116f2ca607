import pLimit from "p-limit";

/** Enough to hide a server's round trip, and too few to look like a flood. */
export const AT_ONCE = 16;

/** Keeps the order of `items`. After a failure it starts no more of them. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const limit = pLimit(AT_ONCE);
  try {
    return await limit.map(items, work);
  } finally {
    limit.clearQueue();
  }
}
