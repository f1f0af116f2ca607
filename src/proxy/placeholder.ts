// What a command gets in place of a value. It is random, and shaped so that a client's format check passes.
import { randomBytes, randomUUID, timingSafeEqual } from "node:crypto";
import { prefixOf } from "../detect/formats.js";

const SHORTEST = 16;
const LONGEST = 256;
/** Tells a reader why the token works nowhere else. */
const WORD = "placeholder";
const DIGITS = "0123456789";
const CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const JWT = /^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+$/;

function random(length: number, alphabet = DIGITS + CAPITALS + CAPITALS.toLowerCase()): string {
  return Array.from(randomBytes(length), (byte) => alphabet[byte % alphabet.length]).join("");
}

export function placeholderFor(value: string): string {
  const prefix = prefixOf(value);
  const rest = value.slice(prefix.length).trim();
  const length = Math.min(Math.max(rest.length, SHORTEST), LONGEST);
  if (UUID.test(rest)) return prefix + randomUUID();
  if (JWT.test(rest)) {
    const parts = [{ alg: "HS256", typ: "JWT" }, { warden: WORD }].map((json) =>
      JSON.stringify(json),
    );
    return (
      prefix +
      [...parts.map((part) => Buffer.from(part).toString("base64url")), random(43)].join(".")
    );
  }
  if (/^[\da-f]{16,}$/.test(rest)) return prefix + random(length, `${DIGITS}abcdef`);
  if (/^[\dA-Z]{16,}$/.test(rest)) return prefix + random(length, DIGITS + CAPITALS);
  return (
    prefix +
    (length - WORD.length < SHORTEST ? random(length) : WORD + random(length - WORD.length))
  );
}

/** Whether the text holds a placeholder of any command, as far as its shape tells. */
export const holdsPlaceholder = (text: string): boolean =>
  new RegExp(`${WORD}[A-Za-z\\d]{${SHORTEST}}`).test(text);

/** For a listener's password: it takes as long however much of a guess is right. */
export function isSameText(given: string, expected: string): boolean {
  const a = Buffer.from(given);
  const b = Buffer.from(expected);
  return a.length === b.length && timingSafeEqual(a, b);
}
