// Splits a value into the parts to hide. That is all of it, less punctuation, keys, PEM armour, a JWT's
// header and the fields that the classifier calls harmless.
import { isHarmless, isNamedLikeSetting } from "./classifier.js";
import { isCommonplace, type Label } from "./commonplace.js";
import { decoded } from "./decodings.js";
import { type Field, jsonFields, lineFields } from "./fields.js";
import { looseWords } from "./loose-words.js";
import { isNamedLikeSecret, mentionsSecret } from "./names.js";
import { pairFields } from "./pairs.js";
import { tokensIn } from "./token-formats.js";
import { percentDecoded, urlFields } from "./urls.js";
import { isPlainText } from "./words.js";

/**
 * Why a part is hidden:
 * - `stored`: it is the value that was stored as a secret, or what that encodes;
 * - `credential`: its name, place or format says that it is one;
 * - `unexplained`: nothing shows it to be harmless;
 * - `incidental`: the same, and it is probably an id or an address, which programs print freely.
 */
export type Reason = "stored" | "credential" | "unexplained" | "incidental";

export interface Part {
  text: string;
  reason: Reason;
  /** `binary` text has one character for each byte. */
  format?: "jwt" | "pem" | "certificate" | "binary";
  /** The base64 or hex that binary text was decoded from, which is a part of its own. */
  source?: string;
  /** Hidden inside encodings only, since as plain text another part covers what is secret in it. */
  encodedOnly?: boolean;
  /** Hidden only after this label, being commonplace. */
  label?: Label;
}

const STRONGEST_FIRST: readonly Reason[] = ["credential", "stored", "unexplained", "incidental"];
/** Enough for a login in a registry's JSON in a Kubernetes secret, itself stored as base64. */
const MAX_NESTING = 8;
const PEM_BLOCK = /-----BEGIN ([A-Z\d ]{1,60})-----((?:(?!-----)[^])*)-----END [A-Z\d ]{1,60}-----/g;
const JWT = /^(?:Bearer )?(eyJ[\w-]+)\.([\w-]*\.[\w.-]*)$/;
const ONE_URL = /^[a-z][\w+.:-]{0,40}:\/\/[^\s,]*$/i;

/** The parts of a value that was stored as a secret, under the variable `name`. */
export function secretParts(value: string, name = ""): Part[] {
  const text = value.trim();
  if (!isCommonplace(text)) return distinct(split(text, "stored", 0));
  return name ? [{ text, reason: "stored", label: { text: name, kind: "variable" } }] : [];
}

/** The parts of a value that a person called public: only what is surely a credential. */
export function credentialParts(value: string): Part[] {
  if (value.length < 8) return [];
  const parts = split(value.trim(), "unexplained", 0);
  const hasKey = parts.some(({ format }) => format === "pem");
  const tokens = [value, ...parts.map(({ text }) => text)]
    .flatMap(tokensIn)
    .filter(({ text }) => !isCommonplace(text) && !(hasKey && text.startsWith("-----")))
    .flatMap(({ text }) => split(text, "credential", MAX_NESTING));
  return distinct([...parts, ...tokens].filter(({ reason }) => reason === "credential"));
}

/** Plain words that are hidden only because nothing shows them to be harmless. */
export function isOrdinaryText({ text, reason, format }: Part): boolean {
  return (reason === "unexplained" || reason === "incidental") && !format && isPlainText(text);
}

function distinct(parts: readonly Part[]): Part[] {
  const rank = (part: Part): number => STRONGEST_FIRST.indexOf(part.reason) + (part.encodedOnly ? 9 : 0);
  const best = new Map<string, Part>();
  for (const part of parts) {
    const key = part.label ? `${part.label.kind}\0${part.label.text}\0${part.text}` : part.text;
    const known = best.get(key);
    if (part.text && (!known || rank(part) < rank(known))) best.set(key, part);
  }
  return [...best.values()];
}

function split(text: string, reason: Reason, depth: number): Part[] {
  const [, header, signed] = text.includes("eyJ") ? (JWT.exec(text) ?? []) : [];
  if (header && signed && Buffer.from(header, "base64url").includes('"alg"'))
    return [{ text: signed, reason: "credential", format: "jwt" }];
  if (depth >= MAX_NESTING) return [{ text, reason }];
  const parts = /[\s:=[]/.test(text) ? structuredParts(text, reason, depth + 1) : undefined;
  if (!parts) return opaqueParts(text, reason, depth + 1);
  // A secret has a secret part. If none stands out, it may be the host of a URL, or any field at all.
  const mustHide = reason === "stored" || reason === "credential";
  const showsNone = parts.length === 0 || (ONE_URL.test(text) && parts.every(isOrdinaryText));
  return mustHide && showsNone ? [{ text, reason }, ...parts] : parts;
}

/** Undefined if the text has no structure that is known. */
function structuredParts(text: string, reason: Reason, depth: number): Part[] | undefined {
  const json = jsonFields(text);
  const blocks = !json && text.includes("-----BEGIN ") ? [...text.matchAll(PEM_BLOCK)] : [];
  if (blocks.length > 0) {
    const rest = text.replace(PEM_BLOCK, "").trim();
    const keys = blocks.map(([, label = "", body = ""]) => pemPart(label, body));
    return [...keys, ...(rest ? split(rest, "unexplained", depth) : [])];
  }
  // What is named as a password is one, whatever pairs it seems to hold.
  const fields =
    json ?? lineFields(text) ?? urlFields(text) ?? (reason === "credential" ? undefined : pairFields(text));
  return fields?.flatMap((field) => fieldParts(field, depth));
}

function pemPart(label: string, body: string): Part {
  const text = body.replaceAll("\\n", "\n").trim();
  return /CERTIFICATE|PUBLIC|PARAMETERS/.test(label)
    ? { text, reason: "incidental", format: "certificate" }
    : { text, reason: "credential", format: "pem" };
}

function opaqueParts(text: string, reason: Reason, depth: number): Part[] {
  const inside = decoded(text);
  const whole = { text, reason };
  if (typeof inside === "string")
    return [whole, ...(isCommonplace(inside.trim()) ? [] : split(inside.trim(), reason, depth))];
  if (inside && !isOrdinaryText(whole))
    return [whole, { text: inside.toString("latin1"), reason, format: "binary", source: text }];
  // Only decoding can find more inside a word, so one more level is enough.
  const words = looseWords(text).flatMap((field) => fieldParts(field, Math.max(depth, MAX_NESTING - 2)));
  return [whole, ...words];
}

function fieldParts(field: Field, depth: number): Part[] {
  const { key, name = key, user } = field;
  const text = field.value.trim();
  if (isHarmless(name, text)) return [];
  const reason = reasonToHide(field);
  const isSmallWord = reason !== "credential" && /^[A-Za-z]{1,3}$/.test(text);
  const parts =
    isCommonplace(text) || isSmallWord ? labelledParts(field, reason) : split(text, reason, depth);
  // A short password cannot be told apart inside base64, but with its user, as Basic auth sends it, it can.
  if (user !== undefined && text.length < 12)
    parts.push({ text: `${percentDecoded(user)}:${text}`, reason, encodedOnly: true });
  return parts;
}

function labelledParts({ key, user, value }: Field, reason: Reason): Part[] {
  const label: Label = user === undefined ? { text: key, kind: "key" } : { text: user || "//", kind: "user" };
  return label.text && label.text.length <= 256 ? [{ text: value.trim(), reason, label }] : [];
}

function reasonToHide({ key, name = key, value, isIncidental }: Field): Reason {
  const isId = /(?:^id|[-_ ]id|Id|ID)$/.test(name.slice(-4)) && !/secret|session/i.test(key);
  if (isIncidental || isId) return "incidental";
  if (isNamedLikeSecret(name) && !/public|publishable/i.test(key)) return "credential";
  if (mentionsSecret(name) && !/[/\\]/.test(value) && !/key/i.test(name)) return "credential";
  // A token under a misleading name is longer than the random bit of a host's or user's name.
  return isNamedLikeSetting(name) && !/[A-Za-z\d]{16}/.test(value) ? "incidental" : "unexplained";
}
