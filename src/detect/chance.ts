// The second question: could a secret turn up by chance? Masking such a one everywhere would ruin other text, and
// would give it away, so it is masked only after its name, in its URL, or as the whole output.
import { kindOfName, soundsSecret } from "./names.js";
import { isTemplateValue, isSample } from "./stand-ins.js";
import { isPlainText, isPlainWord } from "./words.js";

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
/** Joined words end so as well: `appleseed`, `gofishing`. */
const LOOSE_ENDING = /(?:ing|ive|ure|ous|ate|ory|ary|[^e]ed|al)s?$/i;
/** A wallet's phrase is longer, and is a key even where it is committed. */
const LONGEST_PLAIN = 11;

/** `name` is the variable or key that the secret is stored under. */
export function couldBeChance(text: string, name: string): boolean | "if the project holds it" {
  if (text.length > 256) return false;
  if (
    Buffer.byteLength(text) < SHORTEST_DISTINCT ||
    ROUND_OR_SMALL.test(text) ||
    isTemplateValue(text)
  )
    return true;
  if (SHORT_NAME.test(text) && !soundsSecret(name)) return true;
  if (/^(?:[A-Z]?[a-z]+|[A-Z]+)$/.test(text) && isPlainWord(text)) {
    const mayBeLonger =
      DICTIONARY_ENDING.test(text) ||
      (LOOSE_ENDING.test(text) && !soundsSecret(name)) ||
      ["setting", "public"].includes(kindOfName(name));
    if (text.length <= (mayBeLonger ? LONGEST_WORD : LONGEST_COMMON)) return true;
  }
  // A name with a number on its end is plain too. With a capital, it is how people make a password.
  const isPlain = isSample(text) || isPlainText(text.replace(/^([a-z]+)\d{1,4}$/, "$1"));
  return (
    isPlain &&
    text.split(/\s+/).length <= LONGEST_PLAIN &&
    !text.includes("\n") &&
    "if the project holds it"
  );
}
