// Finds the secrets in a text that nobody has explained: by their format, their place in an address, or their name.
import { decoded } from "./decodings.js";
import { tokensIn } from "./formats.js";
import { loginsIn } from "./logins.js";
import { namedSecretsIn, type TextKind } from "./named-values.js";
import { kindOfName, readsAsName, soundsHarmless } from "./names.js";
import { privateKeysIn } from "./private-keys.js";
import { isReference } from "./references.js";
import { isForShow, isTemplateValue, isSample } from "./stand-ins.js";
import { isPlainText, looksRandom } from "./words.js";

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

/** Escapes that end in a letter or digit. They are blanked out, or `\nghp_...` would be read as one word. */
// eslint-disable-next-line no-control-regex
const ESCAPE = /\\[nrt]|(?:\x1b|\\u001b)\[[\d;]{0,16}[mK]|\\u00[0-3][\da-f]/g;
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
const SECRET_MANIFEST = /kind"?: "?Secret\b/;
const IN_BASE64 = /(?<![\w.-])([\w.-]{1,80})"?: "?([A-Za-z\d+/]{8,16384}={0,2})(?=["\s]|$)/g;
/** In no order, and they may overlap. */
export function findSecrets(written: string, textKind: TextKind = "text"): Found[] {
  if (written.length < 6) return [];
  const text =
    textKind === "text" ? written.replace(ESCAPE, (escape) => "\n".repeat(escape.length)) : written;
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
  for (const { start, password, user } of loginsIn(text, textKind === "value"))
    if (isSecretPassword(password, textKind))
      add(start, password, "password in a URL", "login", user);
  for (const { 0: opening, 1: password = "", index } of text.matchAll(UNNAMED_PASSWORD))
    if (isSecretPassword(password, textKind) && !/^\d+$/.test(password))
      add(index + opening.length - password.length, password, "password", "name");
  for (const { start, value, name } of namedSecretsIn(text, textKind))
    // The name goes into the marker, so it must not be the end of another secret.
    add(start, value, readsAsName(name) ? name.replace(/^[.-]+/, "") : "secret", "name");
  for (const { start, value, name } of manifestData(text)) add(start, value, name, "name");
  return found;
}

/** An id can look like the token of an unlisted vendor, so the name before it decides. */
function followsPublicName(text: string, start: number): boolean {
  const [, name = ""] =
    /([\w.-]+)\\*["']?\s*[=:]\s*\\*["']?$/.exec(text.slice(Math.max(0, start - 64), start)) ?? [];
  return kindOfName(name) === "public";
}

/** The data of a Kubernetes `Secret`, which is base64 whatever its keys are called. */
function manifestData(text: string): Pick<Found, "start" | "value" | "name">[] {
  if (!SECRET_MANIFEST.test(text)) return [];
  return [...text.matchAll(IN_BASE64)].flatMap((match) => {
    const [whole, name = "", value = ""] = match;
    const start = match.index + whole.length - value.length;
    return encodesSecret(name, value) ? { start, value, name } : [];
  });
}

function encodesSecret(name: string, base64: string): boolean {
  const inside = base64.length % 4 === 0 ? decoded(base64) : undefined;
  if (typeof inside !== "string" || inside.includes("CERTIFICATE")) return false;
  const plain = inside.trim();
  const isSetting = soundsHarmless(name) && isPlainText(plain);
  return findSecrets(plain, "value").length > 0 || !(isSetting || isTemplateValue(plain));
}

function isSecretPassword(password: string, textKind: TextKind): boolean {
  if (isReference(password) || (/^[$<{*]/.test(password) && !looksRandom(password))) return false;
  if (textKind === "value") return true;
  if (password.length < 6 || isForShow(password)) return false;
  const mayBeCodeOrPort = /[<>(){}[\]\\|]|^\d+[?#,;/]/.test(password);
  return !mayBeCodeOrPort || looksRandom(password);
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
    if (!looksRandom(value) || isSample(value)) continue;
    const isFound = found.some((each) => each.start < end && start < each.end);
    if (!isFound) found.push({ start, end, value, name: "random key", by: "format" });
  }
  return found;
}

/** Says for a message what the text holds, such as "a password". With `mayHoldIds`, hexadecimal passes. */
export function kindOfSecretIn(text: string, mayHoldIds = false): string | undefined {
  const isId = ({ name, value }: Found): boolean =>
    name === "random key" && !looksRandom(value.replace(/\b[\da-f-]{8,}\b/gi, " "));
  const found = secretsInProse(text).find((each) => !(mayHoldIds && isId(each)));
  const kind = found?.by === "name" ? "password" : found?.name;
  return kind && `${/^[AEIOU]/.test(kind) ? "an" : "a"} ${kind}`;
}
