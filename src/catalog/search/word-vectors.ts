// The default assessor: the cosine of word vectors, where rare words weigh most. It needs no network or model.
import type { Lane } from "../../model/catalog/catalog.js";
import type { Assessor } from "./novelty.js";
import { isGeneric, termOf, variableNames, wordsOf } from "./words.js";

/**
 * Cosines of a few words run far lower than those of embeddings, for which the thresholds are usual.
 * These points put a typical rewording at the overlap threshold, and only the same words at the duplicate one.
 */
const SCALE = [
  [0, 0],
  [0.5, 0.88],
  [0.95, 0.97],
  [1, 1],
] as const;
const GENERIC_WEIGHT = 0.25;
/** Stems for a kind of thing. A small catalog cannot show how common they are. */
const KINDS = new Set("admin app bot creat databas onli privat read servic".split(" "));
const KIND_WEIGHT = 0.5;
/** Keeps a small catalog, where every word is rare, from swinging the weights. */
const SMOOTHING = 10;

function calibrate(cosine: number): number {
  const above = SCALE.findIndex(([raw]) => raw > cosine);
  const low = SCALE[above - 1];
  const high = SCALE[above];
  if (!low || !high) return 1;
  return low[1] + ((cosine - low[0]) / (high[0] - low[0])) * (high[1] - low[1]);
}

function weightOf(term: string): number {
  if (isGeneric(term)) return GENERIC_WEIGHT;
  return KINDS.has(term) ? KIND_WEIGHT : 1;
}

function termsOf(text: string): Set<string> {
  return new Set(wordsOf(text).map(termOf).filter(Boolean));
}

/** Lanes are compared by title and also as a whole, so that keywords on one side do not hide a reworded title. */
function viewsOf(lane: Lane): { title: Set<string>; whole: Set<string> } {
  const { id, title = "", keywords = [] } = lane;
  const description = `${title} ${keywords.join(" ")}`.trim() || variableNames(lane).join(" ");
  return { title: termsOf(title || description), whole: termsOf(`${id} ${description}`) };
}

export const localAssessor: Assessor = (candidate, lanes) => {
  const own = viewsOf(candidate);
  const views = lanes.map(viewsOf);
  const uses = new Map<string, number>();
  for (const { whole } of views) whole.forEach((term) => uses.set(term, (uses.get(term) ?? 0) + 1));
  const squaredWeight = (term: string): number => {
    const rarity = Math.log(1 + (lanes.length + SMOOTHING) / ((uses.get(term) ?? 0) + SMOOTHING));
    return (rarity * weightOf(term)) ** 2;
  };
  const sum = (terms: Iterable<string>): number =>
    [...terms].reduce((total, term) => total + squaredWeight(term), 0);
  const cosineTo = (a: Set<string>): ((b: Set<string>) => number) => {
    const terms = [...a];
    const length = sum(a);
    return (b) => {
      const shared = terms.filter((term) => b.has(term));
      return shared.every(isGeneric) ? 0 : sum(shared) / Math.sqrt(length * sum(b));
    };
  };
  const byTitle = cosineTo(own.title);
  const byWhole = cosineTo(own.whole);
  return Promise.resolve(
    views.map(({ title, whole }) => calibrate(Math.max(byTitle(title), byWhole(whole)))),
  );
};
