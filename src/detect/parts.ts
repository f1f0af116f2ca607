// Splits a secret value into the parts to hide. In a document, an address or a list of pairs these are the secrets
// inside it. Any other value is one part.
import { couldBeChance, type HeldByProject } from "./chance.js";
import { decoded } from "./decodings.js";
import { type Field, fieldsInText, jsonFields } from "./fields.js";
import { findSecrets } from "./find.js";
import { isSecret, randomWordsIn } from "./is-secret.js";
import { percentDecoded } from "./logins.js";
import { kindOfName, soundsSecret } from "./names.js";
import { isTemplateValue } from "./stand-ins.js";
import { isJumble, isPassphrase, isPlainText, looksRandom } from "./words.js";

export interface Part {
  text: string;
  /** The variable or key that it is stored under. */
  key: string;
  /** For the password of a login. */
  user?: string;
  host?: string;
  /** `binary` text has one character for each byte. A `jwt` is without its header. */
  format?: "jwt" | "pem" | "binary";
  /** The base64 or hex that binary text was decoded from, which is a part of its own. */
  decodedFrom?: string;
  /** Hidden inside encodings only, since as plain text another part covers what is secret in it. */
  encodedOnly?: boolean;
  /** It could turn up by chance, so it is hidden only after its key or user. */
  needsName?: boolean;
}

/** Enough for a login in a registry's JSON in a Kubernetes secret, itself stored as base64. */
const MAX_NESTING = 8;
/** So that a large text does not become thousands of parts. Any piece of it is hidden anyway. */
const MOST_WORDS = 200;
const PEM_BLOCK =
  /-----BEGIN ([A-Z\d ]{1,60})-----((?:(?!-----)[^])*)-----END [A-Z\d ]{1,60}-----/g;
const JWT = /^(?:Bearer )?eyJ[\w-]+\.([\w-]*\.[\w.-]+)$/;
/** Unlike the start of a random value that happens to hold `=`. */
const NAME = String.raw`(?:[A-Z]{2,40}|[A-Z]?[a-z]{2,40})\d?(?:[A-Z][a-z]{1,40}|[_. -][A-Za-z\d]{1,40}){0,8}`;
/** A URL, or the first of several pairs or flags. */
const HAS_FIELDS = new RegExp(
  String.raw`^(?:[a-z][\w+.:-]{0,40}://|--?[A-Za-z][\w.-]{0,80}[ =]|${NAME}=[^=].*[;&, ]${NAME}=)`,
);
const HAS_LINE_FIELDS = new RegExp(String.raw`^(?:export |- )?${NAME} ?(?:=[^=\n]|:\s)`, "m");
/** `user:password`, or a line of `.pgpass`. */
const LOGIN = /^(?:[\w.*-]{1,80}:){0,3}([\w.*@-]{1,80}):([^\s@]{4,23})$/;
/** Longer than a port, a count or an account's number. */
const LONG_NUMBER = /^\d{14,}$/;

/** The parts of a value that is a secret, and is stored under `key`. */
export function secretParts(value: string, key: string): Part[] {
  const parts = new Map<string, Part>();
  for (const part of split({ text: value.trim(), key }, 0)) {
    const id = [part.user ?? part.key, part.text, part.host].join("\0");
    if (part.text && !parts.has(id)) parts.set(id, part);
  }
  return [...parts.values()];
}

/** Asks the second question of each part. The project is searched once, and only if some answer depends on it. */
export function markChanceParts<T extends Part>(
  parts: readonly T[],
  heldByProject?: HeldByProject,
): T[] {
  const answers = parts.map(chanceOf);
  const isOpen = (at: number): boolean => answers[at] === "if the project holds it";
  const open = parts.filter((_, at) => isOpen(at)).map(({ text }) => text);
  const held = open.length > 0 ? heldByProject?.(open) : undefined;
  return parts.map((part, at) => {
    const needsName = isOpen(at) ? held?.has(part.text) : answers[at];
    return needsName ? { ...part, needsName: true } : part;
  });
}

function chanceOf({
  text,
  key,
  user,
  format,
  encodedOnly,
}: Part): ReturnType<typeof couldBeChance> {
  if (format ?? encodedOnly) return false;
  // The user's name is shown, so to hide the same word everywhere would give the password away.
  if (text === user) return true;
  return couldBeChance(text, user === undefined ? key : "password");
}

/** Whether the value protects anything, as a template's value and a stock default do not. */
export function hasRealPart({ name, value }: Field): boolean {
  return secretParts(value, name).some(
    ({ text, encodedOnly, decodedFrom: source }) =>
      !encodedOnly && !source && !isTemplateValue(text),
  );
}

function split(part: Part, depth: number): Part[] {
  const { text } = part;
  const [, signed] = JWT.exec(text) ?? [];
  if (signed) return [{ ...part, text: signed, format: "jwt" }];
  if (depth >= MAX_NESTING) return [part];
  if (!/[\s:=[]/.test(text)) return [part, ...decodedParts(part, depth + 1)];
  const blocks = text.startsWith("{") ? [] : [...text.matchAll(PEM_BLOCK)];
  if (blocks.length > 0) return pemParts(part, blocks, depth + 1);
  const hasLineFields = text.includes("\n") && HAS_LINE_FIELDS.test(text);
  const fields = hasLineFields ? fieldsInText(text) : jsonFields(text);
  if (fields) return documentParts(part, fields, depth + 1);
  const inside = partsInside(part, depth + 1);
  // A password stays whole, even if it seems to hold pairs.
  const isPassword =
    !text.includes("://") && (kindOfName(part.key) === "password" || isJumble(text));
  if (inside.length > 0 && !isPassword && HAS_FIELDS.test(text)) return inside;
  return [part, ...inside, ...decodedParts(part, depth + 1)];
}

function pemParts(part: Part, blocks: readonly RegExpMatchArray[], depth: number): Part[] {
  const keys = blocks.filter(([, label = ""]) => !/CERTIFICATE|PUBLIC|PARAMETERS/.test(label));
  const rest = part.text.replace(PEM_BLOCK, "").trim();
  const mayHoldMore = isSecret({ name: "", value: rest }) || rest.includes("\n");
  const others = mayHoldMore ? fieldsInText(rest).filter(isSecret) : [];
  // A certificate is hidden only where it is all that was stored.
  const hidden = keys.length + others.length > 0 ? keys : blocks;
  const bodies = hidden.map(({ 2: body = "" }): Part => ({
    key: part.key,
    text: body.replaceAll("\\n", "\n").trim(),
    format: "pem",
  }));
  return [...bodies, ...others.flatMap((field) => fieldParts(field, depth))];
  return [
    // A certificate is hidden only where it is all that was stored.
    ...(keys.length + others.length > 0 ? keys : blocks).map(([, , body = ""]): Part => ({
      key: part.key,
      text: body.replaceAll("\\n", "\n").trim(),
      format: "pem",
    })),
    ...others.flatMap((field) => fieldParts(field, depth)),
  ];
}

/** The document is known to be a secret. So if no field looks like one, all of them are hidden. */
function documentParts(part: Part, fields: readonly Field[], depth: number): Part[] {
  const secrets = fields.filter(
    (field) =>
      isSecret(field) || (LONG_NUMBER.test(field.value) && kindOfName(field.name) === "other"),
  );
  if (secrets.length > 0) return secrets.flatMap((field) => fieldParts(field, depth));
  return [part, ...fields.slice(0, MOST_WORDS).flatMap((field) => fieldParts(field, depth))];
}

/** Of a comment or a sentence, only the secrets in it. */
function fieldParts({ name, value, parent }: Field, depth: number): Part[] {
  const part = { text: value.trim(), key: name };
  const isSentence =
    /\s/.test(part.text) &&
    !/^[[{-]|\n/.test(part.text) &&
    !soundsSecret(name) &&
    !parent &&
    !isPassphrase(part.text);
  const inside = isSentence ? partsInside(part, depth) : [];
  return inside.length > 0 ? inside : split(part, depth);
}

function partsInside({ text, key }: Part, depth: number): Part[] {
  const found = findSecrets(text, "value").map(({ value, name, by, user, end }): Part => ({
    text: value,
    key: by === "name" ? name : key,
    user,
    host: /^@([\w.-]+)/.exec(text.slice(end, end + 256))?.[1],
  }));
  const [, user, password] = LOGIN.exec(text) ?? [];
  if (password && !text.includes("://")) found.push({ text: password, key, user });
  const isFound = (word: string): boolean =>
    found.some((part) => part.text.includes(word) || word.includes(part.text));
  const words = [
    ...randomWordsIn(text),
    ...text.split(/[=;&,\s]/).filter((word) => word.includes("-") && isPassphrase(word)),
  ];
  const others = words.slice(0, MOST_WORDS).filter((word) => !isFound(word));
  // What was found inside gets at most two more levels, which is enough to decode it.
  return [...found, ...others.map((word): Part => ({ text: word, key }))]
    .filter((part) => part.text !== text)
    .flatMap((part) => [part, ...otherSpellings(part)])
    .flatMap((part) => (part.encodedOnly ? part : split(part, Math.max(depth, MAX_NESTING - 2))));
}

function otherSpellings(part: Part): Part[] {
  const text = percentDecoded(part.text);
  const spellings = text === part.text ? [] : [{ ...part, text }];
  // A short password cannot be told apart inside base64, but with its user, as Basic auth sends it, it can.
  if (part.user && text.length < 12)
    spellings.push({
      key: part.key,
      text: `${percentDecoded(part.user)}:${text}`,
      encodedOnly: true,
    });
  return spellings;
}

function decodedParts({ text, key }: Part, depth: number): Part[] {
  const inside = decoded(text);
  if (inside === undefined) return [];
  if (typeof inside === "string") {
    const decodesByChance = text.length < 8 && isPlainText(text);
    return decodesByChance ? [] : split({ text: inside.trim(), key }, depth);
  }
  if (!looksRandom(text)) return [];
  return [{ text: inside.toString("latin1"), key, format: "binary", decodedFrom: text }];
}
