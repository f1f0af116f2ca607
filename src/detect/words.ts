// Tells words that a person chose from characters that a machine drew.

/**
 * How rare it is, from 0 to 9, for the letter of a column to follow that of a row. Each step is half as likely,
 * and 3 is the odds of a random draw. Counted over 33,000 words of source code and manuals in seven languages.
 */
const RARITY = `
  53236537385132938121456656 14341578247156259235278847 16451572293357169342388959 24530457168455269335367759
  35224446576331645112645368 25442268098365169243297949 26560632298343369125267867 16660787197445169342487949
  34233339866330247322739594 17640467473665147716154875 25540545185353358423374758 16530567186266259633358928
  13650778196536218635388969 26222416275564358621447967 54335547475220339133243678 17551664396266138132387949
  47656577799365864436066989 15440548195534258322456948 37361563195455326621266849 17460672199466259233376837
  33342549398221529121778687 17570678199667259666668889 17541672196462269225785799 35241475198546417541666446
  34342546297322319412554755 19660567198556268755496853`.replace(/\s/g, "");

/** Evidence for a random draw is counted in bits. Text with this much is random. */
const RANDOM_BITS = 13;
/** A word with less is plain. */
const PLAIN_BITS = 4;
/** For a change of case, between letters and digits, or across a password's mark. */
const CHANGE_BITS = 4;
const LETTERS_AND_DIGITS = /[A-Za-z\d]+/g;
/** Letters in one case, or with a capital first. */
export const ONE_WORD = /^(?:[A-Z]?[a-z]+|[A-Z]+)$/;
const PASSWORD_MARK = /[!#$%&*?@^~]/;

const isDigit = (code: number): boolean => code <= 0x39;
const isLowerCase = (code: number): boolean => code >= 0x61;
/** The low five bits of a letter are its place in the alphabet, in either case. */
const rarityOf = (first: number, second: number): number =>
  RARITY.charCodeAt(((first & 31) - 1) * 26 + (second & 31) - 1) - 0x30;

/** The bits of evidence that letters and digits were drawn at random. Words score below zero. */
function randomnessOf(run: string): number {
  if (run.length <= 4 && /^(?:k8s|e2e|i18n|l10n|a11y|b2[bc])$/i.test(run)) return 0;
  // In a draw from letters of both cases or digits, even a common pair of letters is unlikely.
  const neutralRarity = ONE_WORD.test(run) ? 3 : 4;
  let bits = 0;
  for (let at = 1; at < run.length; at++) {
    const before = run.charCodeAt(at - 1);
    const code = run.charCodeAt(at);
    if (isDigit(before) !== isDigit(code) || (isLowerCase(before) && !isLowerCase(code)))
      bits += CHANGE_BITS;
    else if (!isDigit(code)) bits += rarityOf(before, code) - neutralRarity;
  }
  return bits;
}

/** Marks that no path or address has, among letters that seldom make a word: `r7(K;x}2Qe`. */
export function isJumble(text: string): boolean {
  if (!/^[!-~]{8,256}$/.test(text) || !/[^\w./:@=,%'"`\\-]/.test(text)) return false;
  if (!/[a-z]/.test(text) || !/[A-Z]/.test(text) || /:\/\/|&[a-z]{2,4};/.test(text)) return false;
  const words = text.match(/[A-Za-z][a-z]{2,}|[A-Z]{4,}|\d{4,}/g) ?? [];
  const inWords = words
    .filter((word) => randomnessOf(word) < (word.length < 5 ? 0 : PLAIN_BITS))
    .join("").length;
  return inWords < text.replace(/[^A-Za-z\d]/g, "").length / 2;
}

/**
 * Whether some stretch of the text, with no space in it, was drawn by a machine. Where one is likely, half the
 * evidence is enough.
 */
export function looksRandom(text: string, isLikely = false): boolean {
  const needed = isLikely ? RANDOM_BITS / 2 : RANDOM_BITS;
  let bits = 0;
  let start = 0;
  let end = 0;
  for (const { 0: run, index } of text.matchAll(LETTERS_AND_DIGITS)) {
    const gap = text.slice(end, index);
    if (bits <= 0 || /\s/.test(gap)) {
      bits = 0;
      start = index;
    } else bits += PASSWORD_MARK.test(gap) ? CHANGE_BITS : -3;
    bits += randomnessOf(run);
    end = index + run.length;
    if (bits >= needed && end - start >= 8) return true;
  }
  return text.length >= 10 && isJumble(text);
}

/** `dbHost2` is `db`, `Host` and `2`. */
export function camelCaseWords(text: string): string[] {
  return text.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? [];
}

/** A word, several in camelCase, an abbreviation such as `HS256`, or a number the size of a port. */
export function isPlainWord(run: string): boolean {
  if (run.length <= 5) return true;
  const words = camelCaseWords(run).length;
  const hasLongWords = words <= 2 || words <= run.length / 3.5;
  return hasLongWords && !/[A-Za-z]{4}\d\d|\d{7}/.test(run) && randomnessOf(run) < PLAIN_BITS;
}

/** Words, with nothing between them that a sentence, a path or an address would not have. */
export function isPlainText(text: string): boolean {
  if (hasPasswordMark(text) || isJumble(text) || looksRandom(text)) return false;
  // In a row of words, a rare pair of letters only means that two words were joined, as in `webhook`.
  if (/^[A-Z]?[a-z]+(?:[ _-][A-Z]?[a-z]+)+$/.test(text)) return true;
  return (text.match(LETTERS_AND_DIGITS) ?? []).every(isPlainWord);
}

function hasPasswordMark(text: string): boolean {
  return (
    /[A-Za-z\d][!#$%&*^]+[A-Za-z\d]|[A-Za-z\d][#$&*@^]$|\d[!?]$|[A-Za-z]@\d+$/.test(text) &&
    !/\s|:\/\//.test(text)
  );
}

/** What people make of a word to get it past a password's rules: `Tigerlily42`, `Maple!Syrup9`. */
export function isDressedUp(text: string): boolean {
  return (
    /^\S{8,64}$/.test(text) && /[A-Za-z]{3}/.test(text) && /\d/.test(text) && !isPlainText(text)
  );
}

/** Words that are common in sentences and in the names of things, and rare in passphrases. */
const CONNECTING_WORDS = new Set(
  `the and for with from into this that your you are was not can has have will must been when please
    prod production dev development staging test local app api web service server data database default internal
    main user users admin read write east west north south central password secret token key openid email`.split(
    /\s+/,
  ),
);
const ROW_OF_WORDS =
  /^(?:[a-z]{3,12}(?:[ -][a-z]{3,12}){3,47}|[A-Z][a-z]{2,11}(?:-[A-Z][a-z]{2,11}){3,47})$/;

/** Four or more unrelated words. In a wallet's twelve or more, a quarter may be connecting words. */
export function isPassphrase(text: string): boolean {
  if (!ROW_OF_WORDS.test(text)) return false;
  const words = text.split(/[ -]/);
  const connecting = words.filter((word) => CONNECTING_WORDS.has(word.toLowerCase())).length;
  const mostConnecting = words.length < 12 ? 0 : words.length / 4;
  return connecting <= mostConnecting && new Set(words).size > words.length / 2;
}
