// Tells words that a person chose from characters that a machine drew.
/** Words that the rules below would miss. */
const JARGON = /^(?:https|npmjs|iterm|pgsql|mssql|k8s|i18n|l10n|e2e|b2b|b2c|utf8mb4|ed25519|x86|neo4j)$/i;
/** `db`, `S3`, `HS256`, `2024`, `4o`, `256color`: too short to tell, or to be much of a secret. */
const ABBREVIATION = /^(?:(?:[A-Za-z][a-z]{0,3}|[A-Z]{1,4})\d{0,3}|\d{1,6}|\d{1,3}[a-z]{1,5})$/;
/** One word or several in camelCase, and perhaps a counter. */
const WORD = /^([A-Z]{5,18}|[A-Za-z][a-z]{1,17}(?:[A-Z][a-z]{2,14}){0,4})(?:0?\d)?$/;
const UNPRONOUNCEABLE = /[^aeiouy]{5}|q[^ul]|[^aeioubdn]j|[jvx][bfgjkmqvwxz]/i;

export function isPlainWord(word: string): boolean {
  if (ABBREVIATION.test(word) || JARGON.test(word)) return true;
  const [, letters] = WORD.exec(word) ?? [];
  return letters?.split(/(?<=[a-z])(?=[A-Z])/).every(isPronounceable) ?? false;
}

function isPronounceable(letters: string): boolean {
  const count = (pattern: RegExp): number => letters.match(pattern)?.length ?? 0;
  if (letters.length < 3) return true;
  if (UNPRONOUNCEABLE.test(letters)) return false;
  // A long word is worth more as a secret, so it has to look more like English.
  const rareLetters = 2 * count(/[jqxz]/gi) + count(/[fkvwy]/gi);
  return count(/[aeiouy]/gi) >= letters.length / 6 && (letters.length < 10 || rareLetters <= 3);
}

/** Whether all that stands between the punctuation is plain words. */
export function isPlainText(text: string): boolean {
  return (text.match(/[A-Za-z\d\x80-\uffff]+/g) ?? []).every(isPlainWord);
}

/** Looser than `isPlainText`, since keys are full of abbreviations: `connectTimeoutMS`, `PGSSLMODE`. */
export function readsAsKey(key: string): boolean {
  const words = key.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\w .:/-]/g) ?? [];
  const hasLongWords = words.length <= key.length / 4 && words.every((word) => word.length < 16);
  return key.length < 8 || hasLongWords || isPlainText(key);
}

/** Much more than "not plain": some word is very long, or keeps changing between cases and digits. */
export function looksRandom(text: string): boolean {
  return (text.match(/[A-Za-z\d]{8,}/g) ?? []).some(
    (word) =>
      !isPlainWord(word) &&
      (word.length >= 20 || (word.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g) ?? []).length >= 2),
  );
}

/** A name is made of words. Random text changes between cases and digits every few characters. */
export function isRandomKey(run: string): boolean {
  if (/[0-9a-f]{32}/i.test(run.replaceAll("-", ""))) return /\d/.test(run);
  const scraps = run
    .split(/[-_/+]/)
    .filter((word) => word.length > 6 && !isPlainWord(word))
    .flatMap((word) => (word.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []).slice(1))
    .filter((piece) => !/^[A-Z][a-z]{2}/.test(piece));
  return scraps.length >= 6 && scraps.length > run.length / 5;
}
