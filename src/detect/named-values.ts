// Finds the values that stand after a name that sounds secret, and tells them from code and examples.
import { kindOfName, type NameKind, soundsSecret } from "./names.js";
import { nameBefore, type Pair, pairAt } from "./pairs.js";
import { isReference } from "./references.js";
import { isForShow, isSample, SWITCH } from "./stand-ins.js";
import { isDressedUp, isJumble, isPassphrase, isPlainText, looksRandom } from "./words.js";

/**
 * - `text`: code, prose or output. A name there often stands before a type, a variable, a label or a test's value;
 * - `value`: one value of a dotenv file, a credential file or the store, where all that is named as a secret is one.
 */
export type TextKind = "text" | "value";

/** The rest of a name from the word that may make it a secret's. Starting there is what makes the search quick. */
const SECRET_WORD =
  /(?:pass|pwd?|secret|token|key|auth|bearer|cred|cookie|session|salt|pepper|jwt|dsn|mnemonic|psk|pin|_pat|_code|phrase)[\w-]{0,40}(?![\w.-])/gi;
/** A value may hold a pair, and so on. Past this, a line of nothing but names would be read once for each. */
const DEEPEST_PAIR = 3;
const COOKIE = /(?<![\w.-])([\w.-]{1,80})=([^\s;"']{12,4096})/g;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A call, an index, a member, an operator, or the start of a block. */
const CODE =
  /^[!&*@$(]{0,2}[A-Za-z_$][\w$]{0,40}(?:[([<]|(?:\??\.|::|->)[A-Za-z_$#])|^[[{(<]|=>|&&|\|\||^[A-Za-z_$]+[?!]$/;
const MINIFIED = /^\[|[(){}]|&&|[,;][\w$.]+[:=]/;
/** A label in another script. */
const FOREIGN_TEXT = /^(?:[\0-\x7f]*[^\0-\x7f]){5}/;
/** A path or an address, which only says where a secret is. */
const LOCATION =
  /^(?:~|\.\.?|\/[a-z]{2,12}|\/[A-Z][a-z]{3,12}|\$\{?[A-Z_]*\}?)\/|^[A-Z]:\\|^[a-z+]{2,12}:\/\/|^[\w./-]+\.(?:pem|key|json|txt|p12|pub|crt)$/;

export function isLocation(value: string): boolean {
  return LOCATION.test(value);
}

export function namedSecretsIn(text: string, textKind: TextKind): Pair[] {
  const pairs: Pair[] = [];
  /** The ends of the values that the search is now inside. */
  let open: number[] = [];
  for (const { 0: word, index } of text.matchAll(SECRET_WORD)) {
    const end = index + word.length;
    open = open.filter((valueEnd) => valueEnd > end);
    if (open.length === DEEPEST_PAIR) continue;
    const name = nameBefore(text, end);
    const pair = soundsSecret(name) ? pairAt(text, name, end) : undefined;
    if (!pair) continue;
    open.push(pair.start + pair.value.length);
    if (/^(?:set-)?cookie$/i.test(name)) pairs.push(...cookiesFrom(text, pair.start));
    else if (isSecretPair(pair, textKind)) pairs.push(pair);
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

function isSecretPair(pair: Pair, textKind: TextKind): boolean {
  const { name, value, form } = pair;
  // In a stored value, a name with a sign after it is enough. In other text the value must look the part.
  const isNameEnough = textKind === "value" && form !== "loose";
  // Most names in code and prose stand before a word or an expression, so that is tested first.
  if (!isNameEnough && !isLiteral(pair) && (/^[a-z]{0,7}$/.test(value) || isCode(pair)))
    return false;
  if (SWITCH.test(value) || isSample(value) || isReference(value) || isLocation(value))
    return false;
  if (isNameEnough) return true;
  if (FOREIGN_TEXT.test(value)) return false;
  const kind = kindOfName(name);
  if (/\s/.test(value)) return kind === "password" && isLiteral(pair) && isPassphrase(value);
  return !isForShow(value) && LOOKS_LIKE[kind]?.(pair) === true;
}

/** What a value must look like to be a secret, by the kind of its name. */
const LOOKS_LIKE: Partial<Record<NameKind, (pair: Pair) => boolean>> = {
  password: looksLikePassword,
  key: looksLikeKey,
  vague: ({ value, form }) =>
    form !== "loose" && value.length >= 16 && looksRandom(value) && !UUID.test(value),
};

function looksLikeKey(pair: Pair): boolean {
  const { value, form } = pair;
  if (value.length < 10) return false;
  const isOneWord = /^[\w-]+$/.test(value) && !isPlainText(value);
  if (isOneWord && isLiteral(pair) && value.length >= 16) return true;
  return looksRandom(value, isOneWord && form !== "loose");
}

function isCode({ value, form }: Pair): boolean {
  if (form === "inline" && MINIFIED.test(value)) return true;
  if (form === "loose" && /^[([]/.test(value)) return true;
  const [opening] = CODE.exec(value) ?? [];
  return opening !== undefined && !looksRandom(opening) && !isJumble(value);
}

/** A name in capitals that opens its line, as in a dotenv file, a shell script or a deployment's settings. */
const isVariable = ({ name, form }: Pair): boolean =>
  form === "line" && /^[A-Z][A-Z\d_]+$/.test(name);

/** Whether it is written so that it cannot be an expression. */
const isLiteral = (pair: Pair): boolean => pair.form === "quoted" || isVariable(pair);

function looksLikePassword(pair: Pair): boolean {
  const { value, form } = pair;
  if (form === "loose") return isDressedUp(value) || looksRandom(value);
  if (looksRandom(value) || isPassphrase(value)) return true;
  // After a variable a plain word counts. One in capitals, in camelCase or with a dot names another variable.
  if (isVariable(pair) && value.length >= 4 && /^[A-Z]?[a-z\d-]+$/.test(value)) return true;
  if (form === "inline") return isDressedUp(value) && !/^(?![a-z]{6,}\d\d+$)[a-z_]\w*$/.test(value);
  // A label in another language is one word, and an algorithm's name is short.
  return !isPlainText(value) && !/^[A-Z][a-z]+$|^[a-z]{0,5}\d{0,3}$/.test(value);
}
