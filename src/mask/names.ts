// Reads the name of a variable or field as words, so that `bitbucket` is never taken for `bucket`.
/** These make the words after them say whose secret it is, as in PASSWORD_DB. */
const SECRET_WORD =
  /^(?:\w*(?:password|passwd|passphrase|passcode|secret|token|apikey|pwd|pw)|(?:db|pg|root|require)?pass|key|pin|otp|psk|cvv|salt|pepper|mnemonic)s?$/;
/** These name a secret only as the last word: AUTH_PROVIDER is a setting, and REDIS_AUTH is not. */
const SECRET_ENDING =
  /^(?:\w*key|auth|authorization|bearer|code|cookie|credential|cred|jwt|seed|session|sig|signature)s?$/;
/** Words at the end that only tell one copy of a variable from another. */
const QUALIFIER =
  /^(?:\d+|dev|development|test|staging|prod|production|local|primary|replica|internal|external)$/;

/** In lower case, and without the qualifiers: `dbHost_2` is `db` and `host`. */
export function wordsOfName(name: string): string[] {
  const words = (name.slice(-256).match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).map((word) =>
    word.toLowerCase(),
  );
  while (words.length > 1 && QUALIFIER.test(words.at(-1) ?? "")) words.pop();
  return words;
}

export function mentionsSecret(name: string): boolean {
  return wordsOfName(name).some((word) => SECRET_WORD.test(word));
}

/** Never a reason to show a value, only to be surer that it is a secret. */
export function isNamedLikeSecret(name: string): boolean {
  const last = wordsOfName(name).at(-1) ?? "";
  return SECRET_WORD.test(last) || SECRET_ENDING.test(last);
}
