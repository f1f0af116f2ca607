// Finds the secrets in a text that nobody has explained: by their format, their place in an address, or their name.
import { decoded } from "./decodings.js";
import { tokensIn } from "./formats.js";
import { loginsIn } from "./logins.js";
import { kindOfName, readsAsName, soundsSecret } from "./names.js";
import { nameBefore, type Pair, pairAt } from "./pairs.js";
import { privateKeysIn } from "./private-keys.js";
import { isReference } from "./references.js";
import { isForShow, isTemplateValue, isSample, SWITCH } from "./stand-ins.js";
import { isDressedUp, isJumble, isPassphrase, isPlainText, looksRandom } from "./words.js";

export interface Found {
  start: number;
  end: number;
  value: string;
  /** The name that it stands after, or else what it is. */
  name: string;
  by: "format" | "login" | "name";
  /** For the password of a login. */
  user?: string;
}

/**
 * - `text`: code, prose or output. A name there often stands before a type, a variable, a label or a test's value;
 * - `value`: one value of a dotenv file, a credential file or the store, where all that is named as a secret is one.
 */
export type Setting = "text" | "value";

/** These end in a letter, which would join the word that follows them. */
// eslint-disable-next-line no-control-regex
const ESCAPE = /\\[nrt]|(?:\x1b|\\u001b)\[[\d;]{0,16}[mK]|\\u00[0-3][\da-f]/g;
/** The rest of a name from the word that may make it a secret's. Starting there is what makes the search quick. */
const TELLING_WORD =
  /(?:pass|pwd?|secret|token|key|auth|bearer|cred|cookie|session|salt|pepper|jwt|dsn|mnemonic|psk|pin|_pat|_code|phrase)[\w-]{0,40}(?![\w.-])/gi;
/** A value may hold a pair, and so on. Past this, a line of nothing but names would be read once for each. */
const DEEPEST_PAIR = 3;
/** Where a command or a statement takes a password with no name for it. */
const UNNAMED_PASSWORD = new RegExp(
  // Each begins at its flag and looks back, which is quicker than to try every word for a program's name.
  String.raw`(?:${[
    String.raw` -p(?<=(?:mysql|mariadb)[^\n|;]{0,200})`,
    String.raw` -p(?<=(?:sshpass|login) [^\n|;]{0,100}) ?`,
    String.raw` -a(?<=redis-cli[^\n|;]{0,100}) `,
    String.raw`(?:^| )-(?:u|-user)[ =]["']?[\w.@-]{0,80}:`,
    String.raw` BY(?<=IDENTIFIED (?:WITH \w{1,40} )?BY) `,
  ].join("|")})["']?([^\s"']{1,256})`,
  "g",
);
const COOKIE = /(?<![\w.-])([\w.-]{1,80})=([^\s;"']{12,4096})/g;
const SECRET_MANIFEST = /kind"?: "?Secret\b/;
const IN_BASE64 = /(?<![\w.-])([\w.-]{1,80})"?: "?([A-Za-z\d+/]{8,16384}={0,2})(?=["\s]|$)/g;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A call, an index, a member, an operator, or the start of a block. */
const CODE =
  /^[!&*@$(]{0,2}[A-Za-z_$][\w$]{0,40}(?:[([<]|(?:\??\.|::|->)[A-Za-z_$#])|^[[{(<]|=>|&&|\|\||^[A-Za-z_$]+[?!]$/;
const MINIFIED = /^\[|[(){}]|&&|[,;][\w$.]+[:=]/;
/** A label in another script. */
const FOREIGN_TEXT = /^(?:[\0-\x7f]*[^\0-\x7f]){5}/;
/** It says where the secret is. */
const LOCATION =
  /^(?:~|\.\.?|\/[a-z]{2,12}|\/[A-Z][a-z]{3,12}|\$\{?[A-Z_]*\}?)\/|^[A-Z]:\\|^[a-z+]{2,12}:\/\/|^[\w./-]+\.(?:pem|key|json|txt|p12|pub|crt)$/;

export function isLocation(value: string): boolean {
  return LOCATION.test(value);
}

/** In no order, and they may overlap. */
export function findSecrets(written: string, setting: Setting = "text"): Found[] {
  if (written.length < 6) return [];
  const text =
    setting === "text" ? written.replace(ESCAPE, (escape) => "\n".repeat(escape.length)) : written;
  const found: Found[] = privateKeysIn(text).map((key) => ({
    ...key,
    name: "private key",
    by: "format",
  }));
  const add = (start: number, value: string, name: string, by: Found["by"], user?: string): void =>
    void found.push({ start, end: start + value.length, value, name, by, user });

  for (const { start, end, vendor } of tokensIn(text))
    if (!followsPublicName(text, start) || vendor)
      add(start, text.slice(start, end), `${vendor.replace(", ", " or ")} token`.trim(), "format");
  for (const { start, password, user } of loginsIn(text, setting === "value"))
    if (isSecretPassword(password, setting))
      add(start, password, "password in a URL", "login", user);
  for (const { 0: opening, 1: password = "", index } of text.matchAll(UNNAMED_PASSWORD))
    if (isSecretPassword(password, setting) && !/^\d+$/.test(password))
      add(index + opening.length - password.length, password, "password", "name");
  for (const { start, value, name } of namedSecretsIn(text, setting))
    // The name goes into the marker, so it must not be the end of another secret.
    add(start, value, readsAsName(name) ? name.replace(/^[.-]+/, "") : "secret", "name");
  for (const { start, value, name } of SECRET_MANIFEST.test(text) ? manifestData(text) : [])
    add(start, value, name, "name");
  return found;
}

/** An unlisted token has only its look to go by, which an id may have too. */
function followsPublicName(text: string, start: number): boolean {
  const [, name = ""] =
    /([\w.-]+)\\*["']?\s*[=:]\s*\\*["']?$/.exec(text.slice(Math.max(0, start - 64), start)) ?? [];
  return kindOfName(name) === "public";
}

function namedSecretsIn(text: string, setting: Setting): Pair[] {
  const pairs: Pair[] = [];
  /** The ends of the values that it is in. */
  let open: number[] = [];
  for (const { 0: word, index } of text.matchAll(TELLING_WORD)) {
    const end = index + word.length;
    open = open.filter((valueEnd) => valueEnd > end);
    if (open.length === DEEPEST_PAIR) continue;
    const name = nameBefore(text, end);
    const pair = soundsSecret(name) ? pairAt(text, name, end) : undefined;
    if (pair) open.push(pair.start + pair.value.length);
    if (pair && /^(?:set-)?cookie$/i.test(name)) pairs.push(...cookiesFrom(text, pair.start));
    else if (pair && isSecretPair(pair, setting)) pairs.push(pair);
  }
  return pairs;
}

/** Whatever a cookie is called, it may be a login. */
function cookiesFrom(text: string, start: number): Pair[] {
  const [line = ""] = text.slice(start, start + 4096).split(/\n|cookie:/i, 1);
  return [...line.matchAll(COOKIE)].flatMap(({ 1: name = "", 2: value = "", index }) =>
    looksRandom(value, true) && !isForShow(value) && !isReference(value)
      ? { name, value, start: start + index + name.length + 1, form: "inline" as const }
      : [],
  );
}

/** The data of a Kubernetes `Secret`, which is base64 whatever its keys are called. */
function manifestData(text: string): Pick<Found, "start" | "value" | "name">[] {
  return [...text.matchAll(IN_BASE64)].flatMap(
    ({ 0: whole, 1: name = "", 2: value = "", index }) => {
      const inside = value.length % 4 === 0 ? decoded(value) : undefined;
      if (typeof inside !== "string") return [];
      const plain = inside.trim();
      const isSetting = ["setting", "public"].includes(kindOfName(name)) && isPlainText(plain);
      const isSecret =
        findSecrets(plain, "value").length > 0 || !(isSetting || isTemplateValue(plain));
      return isSecret && !plain.includes("CERTIFICATE")
        ? { start: index + whole.length - value.length, value, name }
        : [];
    },
  );
}

function isSecretPassword(password: string, setting: Setting): boolean {
  if (isReference(password) || (/^[$<{*]/.test(password) && !looksRandom(password))) return false;
  if (setting === "value") return true;
  return (
    password.length >= 6 &&
    !isForShow(password) &&
    (looksRandom(password) || !/[<>(){}[\]\\|]|^\d+[?#,;/]/.test(password))
  );
}

function isSecretPair(pair: Pair, setting: Setting): boolean {
  const { name, value, form } = pair;
  const isLiteral = form === "quoted" || isVariable(pair);
  const isStated = setting === "value" && form !== "loose";
  // First what most names in code and prose stand before.
  if (!isLiteral && !isStated && (/^[a-z]{0,7}$/.test(value) || isCode(pair))) return false;
  if (SWITCH.test(value) || isSample(value) || isReference(value) || isLocation(value))
    return false;
  if (isStated) return true;
  const kind = kindOfName(name);
  if (FOREIGN_TEXT.test(value)) return false;
  if (/\s/.test(value)) return kind === "password" && isLiteral && isPassphrase(value);
  if (isForShow(value)) return false;
  if (kind === "password" && form !== "loose") return isChosenPassword(pair);
  if (kind === "password") return isDressedUp(value) || looksRandom(value);
  if (kind === "vague")
    return value.length >= 16 && looksRandom(value) && !UUID.test(value) && form !== "loose";
  if (value.length < 10) return false;
  const isOneWord = /^[\w-]+$/.test(value) && !isPlainText(value);
  return (
    looksRandom(value, isOneWord && form !== "loose") ||
    (isOneWord && isLiteral && value.length >= 16)
  );
}

function isCode({ value, form }: Pair): boolean {
  if (form === "inline" && MINIFIED.test(value)) return true;
  if (form === "loose" && /^[([]/.test(value)) return true;
  const [opening] = CODE.exec(value) ?? [];
  return opening !== undefined && !looksRandom(opening) && !isJumble(value);
}

/** Only a dotenv file, a shell or a deployment's settings begin a line so. */
const isVariable = ({ name, form }: Pair): boolean =>
  form === "line" && /^[A-Z][A-Z\d_]+$/.test(name);

function isChosenPassword(pair: Pair): boolean {
  const { value, form } = pair;
  if (looksRandom(value) || isPassphrase(value)) return true;
  // In capitals, in camelCase or with a dot, it is another variable.
  if (isVariable(pair) && value.length >= 4 && /^[A-Z]?[a-z\d-]+$/.test(value)) return true;
  if (form === "inline") return isDressedUp(value) && !/^(?![a-z]{6,}\d\d+$)[a-z_]\w*$/.test(value);
  // A label in another language is one word, and an algorithm's name is short.
  return !isPlainText(value) && !/^[A-Z][a-z]+$|^[a-z]{0,5}\d{0,3}$/.test(value);
}

/** A comment, a message or a line of a catalog has no code and few ids, so there any long random word counts too. */
export function secretsInProse(text: string): Found[] {
  const found = findSecrets(text);
  // Links to documents are full of random ids.
  const words = text
    .replace(/\bhttps?:\/\/[^\s?]+/g, (link) => " ".repeat(link.length))
    .matchAll(/[\w+/-]{16,512}/g);
  for (const { 0: value, index: start } of words) {
    const end = start + value.length;
    if (
      looksRandom(value) &&
      !isSample(value) &&
      !found.some((each) => each.start < end && start < each.end)
    )
      found.push({ start, end, value, name: "random key", by: "format" });
  }
  return found;
}

/** For a message about such a text. With `mayHoldIds`, hexadecimal passes, as in a path. */
export function kindOfSecretIn(text: string, mayHoldIds = false): string | undefined {
  const isId = ({ name, value }: Found): boolean =>
    name === "random key" && !looksRandom(value.replace(/\b[\da-f-]{8,}\b/gi, " "));
  const found = secretsInProse(text).find((each) => !(mayHoldIds && isId(each)));
  const kind = found?.by === "name" ? "password" : found?.name;
  return kind && `${/^[AEIOU]/.test(kind) ? "an" : "a"} ${kind}`;
}
