import MiniSearch from "minisearch";
import type { Lane } from "../../model/catalog/catalog.js";
import { usageError } from "../../model/errors.js";
import { interpretNeed, type Meaning } from "./need.js";
import { isGeneric, termOf, variableNames, wordsOf } from "./words.js";

export interface LaneMatch {
  lane: Lane;
  score: number;
  /** The share of the need's specific words that the lane has. */
  coverage: number;
}

const BOOST = { id: 1.5, title: 1, keywords: 1, variables: 0.7, owner: 0.5 };
/** A lane that scores under this share of the best one is noise. */
const CUT_OFF = 0.4;
const MAX_NEED_LENGTH = 1000;

/** The lanes that fit a need, best first. */
export function searchLanes(lanes: readonly Lane[], need: string, limit = 5): LaneMatch[] {
  if (need.length > MAX_NEED_LENGTH) {
    throw usageError(
      `the need is over the limit of ${MAX_NEED_LENGTH} characters`,
      "say it in a few words",
    );
  }
  const documents = lanes.map(documentOf);
  const laneWords = documents.map(({ id, title, keywords, variables, owner }) =>
    wordsOf(`${id} ${title} ${keywords} ${variables} ${owner}`),
  );
  const meanings = interpretNeed(wordsOf(need), new Set(laneWords.flat()));
  // "spotify api key" is not met by a lane that is merely some API key.
  const specific = meanings.filter(({ word }) => !isGeneric(termOf(word)));
  const required = specific.length > 0 ? specific : meanings;
  const requiredWords = new Set(required.flatMap(({ matches }) => matches));
  const indexed = new Set(meanings.flatMap(({ matches }) => matches));

  const index = new MiniSearch({
    idField: "at",
    fields: Object.keys(BOOST),
    tokenize: wordsOf,
    processTerm: (word) => indexed.has(word) && termOf(word),
  });
  const canFit = (at: number): boolean =>
    laneWords[at]?.some((word) => requiredWords.has(word)) === true;
  index.addAll(documents.filter(({ at }) => canFit(at)));
  // The other lanes only count towards how rare a word is, so their text need not be indexed.
  index.addAll(documents.filter(({ at }) => !canFit(at)).map(({ at }) => ({ at })));
  const scores = new Map<number, number>();
  for (const meaning of meanings) {
    for (const [at, score] of scoresFor(index, meaning))
      scores.set(at, (scores.get(at) ?? 0) + score);
  }

  const floor = CUT_OFF * [...scores.values()].reduce((a, b) => Math.max(a, b), 0);
  const typed = need.trim().toLowerCase();
  const isNamed = (at: number): number =>
    Number(namesOf(lanes[at] as Lane).some((name) => name.toLowerCase() === typed));
  return [...scores]
    .map(([at, score]) => ({ at, score, named: isNamed(at) }))
    .filter(({ score, named }) => named || score >= floor)
    .sort((a, b) => b.named - a.named || b.score - a.score || a.at - b.at)
    .slice(0, limit)
    .map(({ at, score }) => {
      const met = required.filter(({ matches }) =>
        matches.some((word) => laneWords[at]?.includes(word)),
      );
      return { lane: lanes[at] as Lane, score, coverage: met.length / required.length };
    });
}

const namesOf = (lane: Lane): string[] => [lane.id, ...variableNames(lane)];

/** Each lane's best match for one word. The square root makes two of the need's words beat one that is repeated. */
function scoresFor(index: MiniSearch, { matches, weight }: Meaning): Map<number, number> {
  const best = new Map<number, number>();
  for (const term of new Set(matches.map(termOf))) {
    for (const { id, score } of index.search(term, { boost: BOOST, processTerm: (same) => same })) {
      best.set(id as number, Math.max(best.get(id as number) ?? 0, weight * Math.sqrt(score)));
    }
  }
  return best;
}

function documentOf(lane: Lane, at: number): Record<keyof typeof BOOST, string> & { at: number } {
  const { id, title = "", keywords = [], owner = "", interim } = lane;
  return {
    at,
    id,
    title,
    keywords: keywords.join(" "),
    variables: variableNames(lane).join(" "),
    owner: `${owner} ${interim?.owner ?? ""}`,
  };
}
