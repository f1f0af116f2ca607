import { distance } from "fastest-levenshtein";
import { isGeneric, longForm, termOf } from "./words.js";

/** One word of a need, and the words of the catalog that it may mean. */
export interface Meaning {
  word: string;
  matches: string[];
  weight: number;
}

const ENDING = /(?<=....)(e?s|ed|ing)$/;
const WEIGHT = { sure: 1, guess: 0.7, generic: 0.2 };

/** Reads a need in the catalog's own vocabulary, so that only words that can match have to be indexed. */
export function interpretNeed(
  words: readonly string[],
  vocabulary: ReadonlySet<string>,
): Meaning[] {
  const known = [...vocabulary];
  // Stemming every word of the catalog is slow, so only those with the same two first letters are.
  const byStart = new Map<string, string[]>();
  for (const word of known) {
    const start = longForm(word).slice(0, 2);
    const alike = byStart.get(start) ?? [];
    alike.push(word);
    byStart.set(start, alike);
  }
  const formsOf = (word: string): string[] =>
    byStart.get(longForm(word).slice(0, 2))?.filter((other) => termOf(other) === termOf(word)) ??
    [];
  const isWord = (word: string): boolean => termOf(word) !== "" && formsOf(word).length > 0;

  return words.flatMap((word, at): Meaning[] => {
    // "big query" for bigquery
    const before = words[at - 1];
    const after = words[at + 1];
    const compounds = [
      ...(before ? formsOf(before + word) : []),
      ...(after ? formsOf(word + after) : []),
    ];
    if (termOf(word) === "")
      return compounds.length > 0 ? [{ word, matches: compounds, weight: WEIGHT.guess }] : [];
    const matches = [...formsOf(word), ...compounds];
    if (matches.length > 0)
      return [{ word, matches, weight: isGeneric(termOf(word)) ? WEIGHT.generic : WEIGHT.sure }];
    const guesses = [
      ...typoCorrections(word, known).flatMap(formsOf),
      ...known.filter((other) => word.length > 2 && other.startsWith(word)),
    ];
    const parts = guesses.length > 0 ? [] : splitCompound(word, isWord).map(formsOf);
    return (parts.length > 0 ? parts : [guesses]).map((matches) => ({
      word,
      matches,
      weight: WEIGHT.guess,
    }));
  });
}

/** The nearest words that `word` may be a typo for. A short word gets none, as too many are near it. */
function typoCorrections(word: string, known: readonly string[]): string[] {
  if (word.length < 4) return [];
  const sorted = (text: string): string => text.split("").sort().join("");
  const editsTo = (other: string): number => {
    const edits = distance(word, other);
    if (edits === 2 && sorted(other) === sorted(word)) return 1;
    return other[0] === word[0] || word.length > 6 ? edits : Infinity;
  };
  const limit = word.length > 7 ? 2 : 1;
  // "pakage" is near "packages" too.
  const cost = (other: string): number => {
    if (!ENDING.test(other)) return editsTo(other);
    return Math.min(...[other, other.replace(ENDING, ""), other.slice(0, -1)].map(editsTo));
  };
  const near = known.filter(
    (other) =>
      other.length >= word.length - limit &&
      other.length <= word.length + limit + 3 &&
      cost(other) <= limit,
  );
  const least = Math.min(...near.map(cost));
  return near.filter((other) => cost(other) === least);
}

/** "sourcemaps" for source maps */
function splitCompound(word: string, isWord: (part: string) => boolean): string[] {
  for (let cut = 3; cut <= word.length - 2; cut++) {
    const parts = [word.slice(0, cut), word.slice(cut)];
    if (parts.every(isWord)) return parts;
  }
  return [];
}
