// Free text that is kept where anyone may read it, with no value at hand to compare it with.
import { isHarmless } from "./classifier.js";
import { REMOVED } from "./marker.js";
import { anyOf, isDate, isEmail, isPath, isVersion, matching } from "./shapes.js";
import { isPlainText } from "./words.js";

/** A word, less the quotes and punctuation of the sentence around it. */
const WORD = /[^\s"'`([](?:\S*[^\s"'`)\].,;:!?])?/g;

const isPlain = anyOf(
  // A word with a number on its end, or two joined by a colon, is how people choose passwords and write logins.
  (word) => isPath(word.replace(/^--?|'/g, "")) && !/[a-z]{4}\d|:/i.test(word),
  (word) => word.includes(".") && isVersion(word),
  (word) => isHarmless("url", word),
  (word) => /^https?:\/\/[\w./#-]+$/.test(word) && isPlainText(word.replace(/\/\d{1,12}\b/g, "")),
  isDate,
  isEmail,
  matching(/^(?:\d{1,3}|\d\d?:\d\d|(?:#|[A-Z]{2,10}-)\d{1,6}|\p{P}|\p{S})$/u),
  matching(/^(?=.*\P{ASCII})(?:\p{Lu}?\p{Ll}{1,24}|[\p{Lo}\p{Lm}\p{M}\p{P}]+)$/u),
);

/** The text with every word removed that is not plainly harmless. A secret made of plain words stays. */
export function withPlainWordsOnly(text: string): string {
  return text.replace(WORD, (word) => (isPlain(word) ? word : REMOVED));
}
