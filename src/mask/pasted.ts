// Recognises a secret in free text, such as a line of a catalog. Prose has no names to classify by, so only
// here does a secret have to give itself away. `warden scan` looks for values that are known.
import { isHarmless } from "./classifier.js";
import { mentionsSecret } from "./names.js";
import { tokensIn } from "./token-formats.js";
import { isRandomKey } from "./words.js";

/** A name and a value with a digit in it. Outside a comment, `password: word2` is a variable and its field. */
const STATEMENT =
  /(?<![\w-])([\w-]{4,64})(?: is |=|: (?<=#.{0,200}))["']?(?=[^\s/]{0,64}\d)(?=([^\s/$<{][^\s/]{5,64}))/g;

/** What kind of secret `text` seems to hold. `mayHoldIds` lets a hexadecimal id pass, as in a path. */
export function pastedSecret(text: string, mayHoldIds = false): string | undefined {
  if (text.length < 10) return undefined;
  const [token] = tokensIn(text);
  if (token) return token.kind;
  for (const [, name = "", value = ""] of text.matchAll(STATEMENT))
    if (mentionsSecret(name) && !isHarmless(name, value)) return "a password";
  // Links to documents are full of random ids.
  const prose = text.replace(/\bhttps?:\/\/[^\s?]+/g, " ");
  const runs =
    (mayHoldIds ? prose.replace(/\b[0-9a-f-]{8,512}\b/gi, " ") : prose).match(/[\w+/-]{16,512}/g) ?? [];
  return runs.some(isRandomKey) ? "a random key" : undefined;
}
