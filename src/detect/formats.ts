// Recognises tokens by their form alone: those of the table, JSON web tokens, and those of vendors that it lacks.
import { groupBy } from "../text/text.js";
import { FORMAT_TABLE } from "./format-table.js";
import { matchAt } from "./pairs.js";
import { isSample } from "./stand-ins.js";
import { isPlainText, looksRandom } from "./words.js";

export interface Token {
  /** Empty if it is not known. */
  vendor: string;
  start: number;
  end: number;
  /** Where the prefix ends that all tokens of its kind have. */
  prefixEnd: number;
  /** Where the secret begins, after what other tokens and ids of the same account share. */
  secretStart: number;
  hosts: string[];
}

interface TokenFormat {
  vendor: string;
  prefix: string;
  shape: string;
  hosts: string;
  /** Compiled at its first use, since a text has few of the prefixes. */
  pattern?: RegExp;
}

/** Characters that a token may have, with no others between them. */
interface CharacterRun {
  text: string;
  end: number;
  /** How far each format has been tried. Without it, `ghp_ghp_ghp_...` would take quadratic time. */
  judgedUntil?: Map<TokenFormat, number>;
}

const CLASSES: Record<string, string> = {
  hex: "[0-9a-fA-F]",
  alnum: "[A-Za-z0-9]",
  upper: "[A-Z0-9]",
  lower: "[a-z0-9]",
  url: "[\\w-]",
  base64: "[A-Za-z0-9+/]",
  uuid: "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
};
const JWT_KIND = "JSON web";
/** The signature is the secret. One that is encrypted has five parts. */
const JWT = `${JWT_KIND} | eyJ | (<url>{8,4096}\\.<url>{0,16384}\\.)<url>{16,}(?:\\.<url>+){0,2}`;

/** A word or three, and then a long random one. */
const UNLISTED =
  /([A-Za-z][A-Za-z\d]{0,15}[_-](?:[A-Za-z\d]{1,15}[_-]){0,2})([A-Za-z\d]{16,512}[\w-]{0,512})/y;
/** With such a word in its prefix, anything random is a token. */
const SAYS_SECRET =
  /(?:^|[_-])(?:[a-z]{0,4}(?:sk|pat)|[ar]k|[a-z]*(?:key|token|secret)|tok|api|auth|live|prod)[_-]/i;
/** How ids, cursors, hashes and public keys begin. */
const SAYS_ID =
  /^(?:pk|pub|public|sha\d*|md5|cs|msg|req|resp|rs|fc|call|run|step|thread|asst|file|chatcmpl|\w*toolu|cursor|page|next|id|user|org|evt|event|trace|span|txn|order|price|prod|sub|dpl|prj|team|[A-Z]{1,5}(?=_[kl]))[_-]/;

const SHORTEST_TOKEN = 16;
const LONGEST_TOKEN = 32 * 1024;
/** Formats without a prefix are longer. */
const SHORTEST_UNPREFIXED = 30;
/** A large picture in base64 holds a shorter one by chance. */
const SHORTEST_RARE_PREFIX = 6;
/** The classes of characters: not in any token, a letter or digit, and a token's other characters. */
const OUTSIDE = 0;
const LETTER = 1;
const MARK = 2;
const CHARACTERS = new Uint8Array(0x10000);
for (let code = 0; code < 0x80; code++) {
  const character = String.fromCharCode(code);
  if (/[\w.~+/=|%:@!-]/.test(character))
    CHARACTERS[code] = /[A-Za-z\d]/.test(character) ? LETTER : MARK;
}

/** By the first two characters of their prefixes, the longest first. */
let byOpening: Map<number, TokenFormat[]> | undefined;
const unprefixed: TokenFormat[] = [];

const openingAt = (text: string, at: number): number =>
  (text.charCodeAt(at) << 8) | text.charCodeAt(at + 1);

function readTable(): Map<number, TokenFormat[]> {
  const prefixed: TokenFormat[] = [];
  for (const row of [JWT, ...FORMAT_TABLE.trim().split("\n")]) {
    const [vendor = "", prefixes = "", shape = "", hosts = ""] = row.split(" | ");
    for (const prefix of prefixes.split(" ")) {
      if (prefix === "-") unprefixed.unshift({ vendor, prefix: "", shape, hosts });
      else prefixed.push({ vendor, prefix, shape, hosts });
    }
  }
  prefixed.sort((a, b) => b.prefix.length - a.prefix.length);
  return groupBy(prefixed, ({ prefix }) => openingAt(prefix, 0));
}

/** In order, and apart from each other. */
export function tokensIn(text: string): Token[] {
  const tokens: Token[] = [];
  const isOutside = (at: number): boolean => CHARACTERS[text.charCodeAt(at)] === OUTSIDE;
  let from = 0;
  while (from + SHORTEST_TOKEN <= text.length) {
    // Most words are too short for a token. Reading backwards from where the shortest would end
    // skips most of their characters.
    let end = from + SHORTEST_TOKEN;
    let at = end - 1;
    while (at >= from && !isOutside(at)) at--;
    if (at >= from) {
      from = at + 1;
      continue;
    }
    while (end < text.length && !isOutside(end)) end++;
    addTokensOfRun(text, from, end, tokens);
    from = end + 1;
  }
  return tokens;
}

/** A token may begin at each word of the run, as after `key=`. */
function addTokensOfRun(text: string, start: number, end: number, tokens: Token[]): void {
  const run: CharacterRun = { text, end };
  for (let at = start; at <= end - SHORTEST_TOKEN; at++) {
    if (CHARACTERS[text.charCodeAt(at)] !== LETTER && at > start) continue;
    const token = tokenAt(run, at);
    if (token) tokens.push(token);
    at = token?.end ?? at;
    while (at < end && CHARACTERS[text.charCodeAt(at)] === LETTER) at++;
  }
}

function tokenAt(run: CharacterRun, start: number): Token | undefined {
  const { text, end } = run;
  byOpening ??= readTable();
  for (const format of byOpening.get(openingAt(text, start)) ?? []) {
    const token = text.startsWith(format.prefix, start) && tokenOf(format, run, start);
    if (token) return token;
  }
  // The rest have too little form to be sought in the middle of a name, a path or base64.
  if (end - start < SHORTEST_TOKEN + 3 || /[-_./+]/.test(text.charAt(start - 1))) return undefined;
  const opening = text.slice(start, Math.min(end, start + 64));
  const mayBeUnprefixed =
    end - start >= SHORTEST_UNPREFIXED && /\d/.test(opening) && looksRandom(opening);
  for (const format of mayBeUnprefixed ? unprefixed : []) {
    const token = tokenOf(format, run, start);
    if (token) return token;
  }
  return unlistedTokenAt(text, start);
}

function tokenOf(format: TokenFormat, run: CharacterRun, start: number): Token | undefined {
  if (start < (run.judgedUntil?.get(format) ?? 0)) return undefined;
  const { vendor, prefix, shape, hosts } = format;
  format.pattern ??= compile(shape);
  const prefixEnd = start + prefix.length;
  const [body, shared = ""] = matchAt(format.pattern, run.text, prefixEnd) ?? [];
  if (body === undefined) return undefined;
  const end = prefixEnd + body.length;
  run.judgedUntil ??= new Map();
  run.judgedUntil.set(format, end);
  // A name in code may begin as a token does.
  const isName = isPlainText(body.slice(0, 256)) && !/^[A-Z]*\d[A-Z\d]*$/.test(body);
  if (isName || isSample(prefix + body)) return undefined;
  if (prefix.length < SHORTEST_RARE_PREFIX && isInsideBase64(run.text, start, end))
    return undefined;
  const secretStart = prefixEnd + shared.length;
  return { vendor, start, end, prefixEnd, secretStart, hosts: hosts ? hosts.split(" ") : [] };
}

function compile(shape: string): RegExp {
  const body = shape.replace(/<(\w+)>/g, (_, name: string) => CLASSES[name] ?? "");
  return new RegExp(`(?:${body})(?![A-Za-z\\d])`, "y");
}

function isInsideBase64(text: string, start: number, end: number): boolean {
  const [before = ""] = /[\w+/-]{24}$/.exec(text.slice(Math.max(0, start - 24), start)) ?? [];
  const [after = ""] = /^[\w+/-]{24}/.exec(text.slice(end, end + 24)) ?? [];
  return text[end] === "+" || looksRandom(before) || looksRandom(after);
}

function unlistedTokenAt(text: string, start: number): Token | undefined {
  const [whole, prefix = "", body = ""] = matchAt(UNLISTED, text, start) ?? [];
  if (whole === undefined) return undefined;
  const end = start + whole.length;
  const isFile = /^(?:[/+]|\.[a-z])/.test(text.slice(end, end + 2));
  if (isFile || SAYS_ID.test(prefix) || looksRandom(prefix)) return undefined;
  if (!looksRandom(body) || isSample(whole)) return undefined;
  // Ids are shorter, and hashes have one case.
  const isTooLongForId =
    /^(?=[A-Za-z\d]{32})(?=.*[a-z])(?=.*[A-Z])|^(?=.*[G-Zg-z])[A-Za-z\d]{64}/.test(body) &&
    /^[a-z\d_-]+$/.test(prefix);
  if (!isTooLongForId && !(SAYS_SECRET.test(prefix) && body.length >= 20)) return undefined;
  const prefixEnd = start + prefix.length;
  return { vendor: "", start, end, prefixEnd, secretStart: prefixEnd, hosts: [] };
}

/** Undefined unless the value begins with one. */
export function asToken(value: string): Token | undefined {
  const [token] = tokensIn(value.slice(0, LONGEST_TOKEN));
  return token?.start === 0 ? token : undefined;
}

/** What a value shares with all of its kind: a header's scheme, and its vendor's prefix. */
export function prefixOf(value: string): string {
  const [scheme = ""] = /^(?:Bearer|Basic|[Tt]oken) (?=.{16})/.exec(value) ?? [];
  const token = asToken(value.slice(scheme.length));
  const hasVendorsPrefix = token?.vendor && token.vendor !== JWT_KIND;
  return value.slice(0, scheme.length + (hasVendorsPrefix ? token.prefixEnd : 0));
}
