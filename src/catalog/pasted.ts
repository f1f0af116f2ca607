// Recognises text that looks like a secret. It knows no value: `warden scan` looks for those.
const FORMATS: readonly (readonly [kind: string, pattern: RegExp])[] = [
  ["a private key", /-----BEGIN [A-Z ]{0,20}PRIVATE KEY|AGE-SECRET-KEY-1/],
  ["a JSON web token", /\beyJ[\w-]{8,512}\.[\w-]{8}/],
  ["a password in a URL", /:\/\/[^\s:/@]{0,128}:(?![$<{*])[^\s/@]{1,256}@/],
  [
    "a webhook address",
    /hooks\.slack\.com\/services\/\w+\/\w+\/\w|discord(app)?\.com\/api\/webhooks\/\d+\/\w/,
  ],
  ["an access key", /\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{35}/],
  [
    "a token",
    /\b(gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|hv[sbr]\.|[sr]k_(live|test)_|whsec_|sk-|SG\.)[\w-]{0,32}?[A-Za-z0-9]{20}|\bxox[abeprs]-\d/,
  ],
  // Outside a comment, `password: word2` is a variable and its field.
  [
    "a password",
    /(pass(word|wd|phrase)|secret|token|api[_-]?key)( is |=|: (?<=#.{0,200}))["']?(?=[^\s/]{0,64}\d)[^\s/$<{][^\s/]{5}/i,
  ],
];

/** A name is made of words. Random text changes between cases and digits every few characters. */
function looksRandom(run: string): boolean {
  if (/[0-9a-f]{32}/i.test(run.replaceAll("-", ""))) return /\d/.test(run);
  const parts = run.split(/[-_/+]/).filter((part) => part.length > 6);
  const scraps = parts
    .flatMap((part) => (part.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []).slice(1))
    .filter((piece) => !/^[A-Z][a-z]{2}/.test(piece));
  return scraps.length >= 6 && scraps.length > run.length / 5;
}

/** What kind of secret `text` seems to hold. `mayHoldIds` lets a hexadecimal id pass, as in a path. */
export function pastedSecret(text: string, mayHoldIds = false): string | undefined {
  if (text.length < 10) return undefined;
  const format = FORMATS.find(([, pattern]) => pattern.test(text));
  if (format) return format[0];
  // Links to documents are full of random ids.
  const prose = text.replace(/\bhttps?:\/\/[^\s?]+/g, " ");
  const runs =
    (mayHoldIds ? prose.replace(/\b[0-9a-f-]{8,}\b/gi, " ") : prose).match(/[\w+/-]{16,512}/g) ?? [];
  return runs.some(looksRandom) ? "a random key" : undefined;
}
