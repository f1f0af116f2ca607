// Free text that is kept where anyone may read it, with no value at hand to compare it with.
import { REMOVED } from "../model/marker.js";
import { isSecret } from "./is-secret.js";
import { isPlainText } from "./words.js";

/** A word, less the quotes and punctuation of the sentence around it. */
const WORD = /[^\s"'`([](?:\S*[^\s"'`)\].,;:!?])?/g;
/** How people choose a password or a PIN, and how they write a login or a variable. */
const MAY_BE_SECRET = /[a-z]{4}\d|^\d{4,}$|[a-z]:(?!\/\/)|=|@[^.]*$/i;

function isPlain(word: string): boolean {
  // Links name runs and tickets by long numbers.
  const text = word.includes("://") ? word.replace(/\/\d{1,12}\b/g, "") : word;
  return isPlainText(text) && !MAY_BE_SECRET.test(text) && !isSecret({ name: "", value: text });
}

/** The text with every word removed that could be a secret. One that is a plain word stays. */
export function withPlainWordsOnly(text: string): string {
  return text.replace(WORD, (word) => (isPlain(word) ? word : REMOVED));
}
