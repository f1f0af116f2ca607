import { fieldsOf, isServed, type Lane } from "../../model/catalog/catalog.js";
import { explain } from "../../model/errors.js";
import { locate } from "../../model/store.js";

/** Says how alike the candidate is to each of `lanes`, from 0 to 1. It may fail. */
export type Assessor = (candidate: Lane, lanes: readonly Lane[]) => Promise<number[]>;

export interface NoveltyGate {
  assessor: Assessor;
  overlap: number;
  duplicate: number;
}

export interface Assessment {
  verdict: "duplicate" | "overlap" | "novel" | "unknown";
  /** To the nearest lane. Null when nothing was measured. */
  similarity: number | null;
  /** Ids, nearest first. */
  nearest: string[];
  /** Why the verdict is unknown. */
  failure?: string;
}

/** Compares a new lane with the published ones. It merges nothing. */
export async function assess(
  candidate: Lane,
  lanes: readonly Lane[],
  gate: NoveltyGate,
): Promise<Assessment> {
  const published = lanes.filter(({ status }) => status !== "draft");
  const copy = published.find((lane) => isCopy(candidate, lane));
  if (copy) return { verdict: "duplicate", similarity: 1, nearest: [copy.id] };
  if (published.length === 0) return { verdict: "novel", similarity: 0, nearest: [] };
  let scores: number[];
  try {
    scores = await gate.assessor(candidate, published);
  } catch (error) {
    return { verdict: "unknown", similarity: null, nearest: [], failure: explain(error).message };
  }
  const ranked = published
    .map((lane, at) => ({ lane, similarity: Math.round((scores[at] ?? 0) * 1000) / 1000 }))
    .filter(({ similarity }) => similarity > 0)
    .sort((a, b) => b.similarity - a.similarity);
  // Another path is another secret, however alike the words: staging must never be pointed at production.
  const duplicate = ranked.find(
    ({ lane, similarity }) => similarity >= gate.duplicate && target(lane) === target(candidate),
  );
  if (duplicate)
    return { verdict: "duplicate", similarity: duplicate.similarity, nearest: [duplicate.lane.id] };
  const similarity = ranked[0]?.similarity ?? 0;
  const overlapping = ranked.filter((near) => near.similarity >= gate.overlap);
  const nearest = (overlapping.length > 0 ? overlapping : ranked)
    .slice(0, 3)
    .map(({ lane }) => lane.id);
  return { verdict: overlapping.length > 0 ? "overlap" : "novel", similarity, nearest };
}

const target = (lane: Lane): string =>
  isServed(lane) ? `${lane.engine} ${locate(lane)}` : `route ${lane.route}`;

/** The same path and fields. Routes have no fields, and one page may serve many needs. */
export function isCopy(a: Lane, b: Lane): boolean {
  if (!isServed(a) || !isServed(b) || target(a) !== target(b)) return false;
  return JSON.stringify(fieldsOf(a).sort()) === JSON.stringify(fieldsOf(b).sort());
}
