// What the name of a variable, field, flag or header says about its value.
import { camelCaseWords, looksRandom } from "./words.js";

/**
 * - `password`: a secret that a person may have chosen;
 * - `key`: a secret that a machine usually draws;
 * - `vague`: a secret in some programs, and in others not;
 * - `public`: an id, cursor, hash or public key;
 * - `setting`: what a thing is called, where it is, or how it works.
 */
export type NameKind = "password" | "key" | "vague" | "public" | "setting" | "other";

/** A pattern for the end of a name, whose words are in lower case and joined by `_`. */
const endingIn = (endings: string): string =>
  `(?:^|_)(?:${endings.trim().replace(/\s+/g, "|")})s?$`;

const PASSWORD = String.raw`[a-z]*(?:password|passwd|passphrase|passcode|pwd|secret) pass_?(?:word|phrase|code)
  (?:db|pg|root|require|smtp|mail|user|admin|store|key|bind|ssh|master)?(?:pass|pw) pin psk otp cvv mnemonic
  (?:seed|recovery)_phrase (?:access|auth|invite|recovery|backup|unlock|door|alarm)_code
  security_answer card_number snmp_community`;
const KEY = String.raw`[a-z]*token (?:api|access|account|app|auth|encryption|license|master|private|secret|signing)_?key
  key_(?:base|data) authorization bearer`;
const SETTING = String.raw`name title label description message text subject type kind mode format style level
  host hostname domain server origin endpoint address addr ip port url uri path file filename dir directory folder
  prefix suffix header field param column table schema database db index collection bucket queue topic channel
  region zone location namespace cluster project group role realm issuer audience scope claim attribute template
  image model version provider driver backend engine store storage method strategy policy algorithm alg encoding
  hasher class ttl timeout interval duration lifetime age expiry expiration expire expires_in limit size length
  count round cost bit byte second minute hour day ms enabled disabled required branch repo repository user username`;

/** The first that fits counts. */
const KINDS: readonly [NameKind, string][] = [
  [
    "setting",
    String.raw`^(?:old)?pwd$|(?:^|_)(?:max|min|num|total|enable|disable|require|use|allow|skip|has|is)_.*(?:tokens|auth|key|password)$|(?:^|_)(?:max|min)_[a-z_]*tokens?$`,
  ],
  ["password", endingIn(PASSWORD)],
  [
    "public",
    String.raw`^(?:vite|react_app|vue_app|gatsby)_(?!.*(?:secret|private))|(?:^|_)(?:public|publishable|pub)_(?!.*(?:secret|private))`,
  ],
  [
    "public",
    endingIn(String.raw`(?:next|prev|previous|page|paging|pagination|continuation|cursor|sync|delta|resume|starting|idempotency|change|client_request)_?token
      (?:site|cache|query|idempotency|object|partition|row|sort|range|hash|foreign|dedupe?|host|gpg|i18n|translation|storage)_?key pubkey`),
  ],
  ["key", `${endingIn(KEY)}|._keys?$`],
  [
    "vague",
    endingIn(
      "key auth credential cred cookie jwt seed salt pepper dsn pat session (?:secret|session|access_key)_id (?:password|secret|token)_(?:hash|sha)",
    ),
  ],
  [
    "public",
    endingIn(
      String.raw`id sid kid uuid guid arn account cursor etag hash sha commit digest checksum fingerprint alphabet charset`,
    ),
  ],
  // `PASSWORD_DB` is the database's password, although a name that ends in `db` is mostly a setting.
  [
    "vague",
    String.raw`(?:^|_)(?:password|passphrase|pass|pwd|secret|pin|token|api_key)_(?:db|database|user|server|host)$`,
  ],
  ["setting", endingIn(SETTING)],
  ["vague", String.raw`(?:^|_)(?:password|passphrase|pwd|secret|token|api_key)_[a-z]+$`],
];

/** Words at the end that only tell one copy of a variable from another, or say how it is written. */
const QUALIFIER =
  /(?:_(?:v?_?\d+|dev|development|test|staging|prod|production|live|sandbox|local|primary|secondary|replica|old|base|b|hex|value|contents|string))+$/;

let patterns: [NameKind, RegExp][] | undefined;

/** In lower case. */
export function wordsOfName(name: string): string[] {
  return camelCaseWords(name.slice(-256)).map((word) => word.toLowerCase());
}

export function kindOfName(name: string): NameKind {
  patterns ??= KINDS.map(([each, pattern]) => [each, new RegExp(pattern)]);
  const words = wordsOfName(name).join("_").replace(QUALIFIER, "");
  return patterns.find(([, pattern]) => pattern.test(words))?.[0] ?? "other";
}

export function soundsHarmless(name: string): boolean {
  return ["setting", "public"].includes(kindOfName(name));
}

export function soundsSecret(name: string): boolean {
  return ["password", "key", "vague"].includes(kindOfName(name));
}

/** Whether it is safe to show as a name. What stands before a `=` can also be the end of a secret. */
export function readsAsName(name: string): boolean {
  return name.length <= 128 && !looksRandom(name);
}
