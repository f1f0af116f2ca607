// Which pieces of a secret give it away. Plain words do not, and nor does the public part of a token.
import { asToken } from "./formats.js";
import type { Part } from "./parts.js";
import { COUNTED } from "./stand-ins.js";
import { isPassphrase, isPlainText, isPlainWord, looksRandom } from "./words.js";

/** A stretch of a secret's text, and how much of it in a row gives the secret away. */
export interface Stretch {
  from: number;
  to: number;
  needed: number;
}

/** Next to a public prefix, fewer characters may match by chance. */
const OF_RANDOM_TEXT = 4;
/** About three words. */
const OF_A_PASSPHRASE = 16;
/** More than a name, an address or a path has. */
const OF_PLAIN_TEXT = 80;

/** A header's scheme, or the user before a long token. */
const SCHEME_OR_USER =
  /^(?:Bearer |Basic |[Tt]oken |[\w.+-]{1,64}@[\w.-]{1,128}(?:\/token)?:|[a-z][\w.-]{0,63}:)(?=[^/\s]\S{15})/;
const FILLER = new RegExp(String.raw`(\w)\1{5,}|${COUNTED.source}`, "gi");

/** How many of a value's first characters are no secret: a prefix, an account, a user, a JWT's header and claims. */
export function publicLengthOf(value: string): number {
  const [user = ""] = SCHEME_OR_USER.exec(value) ?? [];
  const rest = looksRandom(user.replace(/@.*/, "")) ? value : value.slice(user.length);
  return value.length - rest.length + (asToken(rest)?.secretStart ?? 0);
}

export function tellingStretches(text: string, format?: Part["format"]): Stretch[] {
  if (format === "pem" || format === "binary") return [{ from: 0, to: text.length, needed: 0 }];
  const publicLength = format === "jwt" ? text.indexOf(".") + 1 : publicLengthOf(text);
  const all = { from: publicLength, to: text.length };
  if (isPassphrase(text)) return [{ ...all, needed: OF_A_PASSPHRASE }];
  const stretches = [{ ...all, needed: OF_PLAIN_TEXT }];
  if (isPlainText(text)) return stretches;
  // Blank out plain words and fillers. What is left between the blanks gives the secret away.
  const blanked = text
    .slice(publicLength)
    .replace(FILLER, blank)
    .replace(/[A-Za-z\d]+/g, withoutWord);
  for (const { 0: rest, index } of blanked.matchAll(/[^\s_./:=-](?:\S*[^\s_./:=-])?/g)) {
    const from = publicLength + index;
    if (/\d|\S{8}/.test(rest) || looksRandom(text.slice(Math.max(0, from - 4), from + 12)))
      stretches.push({
        from,
        to: from + rest.length,
        needed: Math.min(rest.length, OF_RANDOM_TEXT),
      });
  }
  return stretches;
}

const blank = (text: string): string => " ".repeat(text.length);

/** Blanks out a plain word, and keeps a number after it: of `Tigerlily42`, the `42` is left. */
function withoutWord(run: string): string {
  const [, word = ""] = /^([A-Za-z][a-z]{2,}(?:[A-Z][a-z]{2,})*|[A-Z]{4,})\d*$/.exec(run) ?? [];
  return word.length >= 4 && isPlainWord(word) ? blank(word) + run.slice(word.length) : run;
}
