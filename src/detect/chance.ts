// The second question: could a secret turn up by chance? Masking such a one everywhere would ruin other text, and
// would give it away, so it is masked only after its name, in its URL, or as the whole output.
import { soundsHarmless, soundsSecret } from "./names.js";
import { isTemplateValue, isSample } from "./stand-ins.js";
import { isPlainText, isPlainWord, ONE_WORD } from "./words.js";

/** Which of these texts the project's paths or tracked files hold. */
export type HeldByProject = (texts: readonly string[]) => ReadonlySet<string>;

/** Any text may hold a value that is shorter than this. */
const SHORTEST_DISTINCT = 4;
const ROUND_OR_SMALL = /^\d{1,5}$|^\d{1,4}0{3,}$/;
/** Such as `utf8` and `HS256`. */
const SHORT_NAME = /^(?:[a-z\d./:_-]{1,5}|[A-Z\d./:_-]{1,5})$/;
/** Longer words are mostly made up or joined, unless they end as the dictionary's do. */
const LONGEST_COMMON = 8;
const LONGEST_WORD = 14;
const DICTIONARY_ENDING = /(?:[st]ion|ment|ance|ence|able|ity)s?$/i;
/** Weaker evidence, since passwords of joined words have these endings too: `appleseed`, `gofishing`. */
const LOOSE_ENDING = /(?:ing|ive|ure|ous|ate|ory|ary|[^e]ed|al)s?$/i;
/** In words. A wallet's phrase has more, and is a secret even if the project's files hold it. */
const LONGEST_PLAIN = 11;

/** `name` is the variable or key that the secret is stored under. */
export function couldBeChance(text: string, name: string): boolean | "if the project holds it" {
  if (text.length > 256) return false;
  if (isCommonplace(text, name)) return true;
  return isPlainPhrase(text) ? "if the project holds it" : false;
}

function isCommonplace(text: string, name: string): boolean {
  return (
    Buffer.byteLength(text) < SHORTEST_DISTINCT ||
    ROUND_OR_SMALL.test(text) ||
    isTemplateValue(text) ||
    (SHORT_NAME.test(text) && !soundsSecret(name)) ||
    isCommonWord(text, name)
  );
}

function isCommonWord(text: string, name: string): boolean {
  if (!ONE_WORD.test(text) || !isPlainWord(text)) return false;
  const mayBeLonger =
    DICTIONARY_ENDING.test(text) ||
    (LOOSE_ENDING.test(text) && !soundsSecret(name)) ||
    soundsHarmless(name);
  return text.length <= (mayBeLonger ? LONGEST_WORD : LONGEST_COMMON);
}

function isPlainPhrase(text: string): boolean {
  if (text.includes("\n") || text.split(/\s+/).length > LONGEST_PLAIN) return false;
  // `shop2024` is a plain name. `Shop2024`, with its capital, is how people make a password.
  return isSample(text) || isPlainText(text.replace(/^([a-z]+)\d{1,4}$/, "$1"));
}
