// Credentials that can be recognised with no name and no stored value to compare with.
export interface TokenFormat {
  /** As a message names it. */
  kind: string;
  /** Matches the credential and nothing around it. Every repeat is bounded or last, so a search is linear. */
  pattern: RegExp;
}

export const TOKEN_FORMATS: readonly TokenFormat[] = [
  {
    kind: "a private key",
    pattern: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?(?:-----(?:[\w\s+/=\\:,.]|-(?!-))*)?/g,
  },
  { kind: "a private key", pattern: /AGE-SECRET-KEY-1[A-Z\d]*/g },
  { kind: "a JSON web token", pattern: /(?<![\w-])eyJ[\w-]{8,4096}\.[\w-]{8}[\w.-]*/g },
  { kind: "a password in a URL", pattern: /(?<=:\/\/[^\s:/@]{0,128}:)(?![$<{*])[^\s/@]{1,256}(?=@)/g },
  { kind: "a webhook address", pattern: /(?<=hooks\.slack\.com\/services\/)\w{1,32}\/\w{1,32}\/\w+/g },
  { kind: "a webhook address", pattern: /(?<=discord(?:app)?\.com\/api\/webhooks\/)\d{1,32}\/[\w-]+/g },
  { kind: "an access key", pattern: /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g },
  { kind: "an access key", pattern: /\bAIza[\w-]{35}/g },
  { kind: "a token", pattern: /\bxox[abeprs]-\d[\w-]*/g },
  { kind: "a token", pattern: /\bSG\.[\w-]{20,24}\.[\w-]{40,}/g },
  { kind: "a token", pattern: /\b(?:glpat-|GOCSPX-|pypi-AgE|hv[sbr]\.|sk-(?:ant|proj)-)[\w-]{20,}/g },
  {
    // Names begin like these too, so a long unbroken run has to follow.
    kind: "a token",
    pattern:
      /\b(?:gh[pousr]_|github_pat_|npm_|hf_|pypi-|[sr]k_(?:live|test)_|whsec_|sk-|SG\.|ATBB|ATATT|do[opr]_v1_|shp(?:at|ss)_|dckr_pat_|lin_api_|sntry[su]_)[\w-]{0,32}?[A-Za-z\d]{20}[\w-]*/g,
  },
];

export interface Token {
  kind: string;
  text: string;
  start: number;
}

/** In the order of the table. Two formats may find the same token. */
export function tokensIn(text: string): Token[] {
  return TOKEN_FORMATS.flatMap(({ kind, pattern }) =>
    Array.from(text.matchAll(pattern), (match) => ({ kind, text: match[0], start: match.index })),
  );
}
