// Finds the logins in addresses. They are read by hand, since real passwords break the rules of URLs with a bare
// `@`, `/` or `#`.
import { looksRandom } from "./words.js";

export interface Login {
  /** Empty where a token stands in the user's place. */
  user: string;
  password: string;
  /** Of the password. */
  start: number;
}

const LONGEST_LOGIN = 600;
/** A host that could hardly be part of a login, and the end of the authority. */
const SURE_HOST = String.raw`(?:localhost|[\w.-]{1,255}\.[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3})(?::\d{1,5})?(?:[/?#;,\s"'<)]|$)`;
/** What ends an address: in a value only a line break or the next address, and in other text any space or quote. */
const END_IN_VALUE = /\n|[\s,;|][a-z+]{2,20}:\/\//;
const END_IN_TEXT = /[\s"'`]|,[a-z+]{2,20}:\/\/|:\/\//;
const NO_LOGIN = new RegExp(
  String.raw`^(?:${SURE_HOST}|[\w-]+(?::\d+\s|(?::\d+)?(?:;|/[\w.-]*[?;])[\w ]+=))`,
);
const LOGIN_BEFORE_SURE_HOST = new RegExp(`^[^/?#]*(?=@${SURE_HOST})`);
/** As Go's MySQL driver and Oracle write one, with no scheme. */
const IN_DSN =
  /(?<=(?:^|[\s"'=,])([\w.-]{1,64}):|thin:(\w{1,64})\/)[^\s"']{1,128}?(?=@(?:tcp\(|unix\(|[\w.-]{1,128}:\d))/g;

export function loginsIn(text: string, isValue: boolean): Login[] {
  if (!text.includes("@")) return [];
  const logins: Login[] = [];
  for (let at = text.indexOf("://"); at !== -1; at = text.indexOf("://", at + 3)) {
    const ahead = text.slice(at + 3, at + LONGEST_LOGIN);
    if (!ahead.includes("@")) continue;
    const [address = ""] = ahead.split(isValue ? END_IN_VALUE : END_IN_TEXT, 1);
    if (!NO_LOGIN.test(address)) logins.push(...readingsOf(address, at + 3));
  }
  const mayHoldDsn = isValue || text.includes("@tcp(") || text.includes(":thin:");
  if (logins.length > 0 || !mayHoldDsn) return logins;
  return [...text.matchAll(IN_DSN)]
    .filter(([password]) => !password.startsWith("//"))
    .map(({ 0: password, 1: user, 2: oracleUser = "", index }) => ({
      user: user ?? oracleUser,
      password,
      start: index,
    }));
}

/** If a password holds `@`, `/` or a space, several `@` could end it. So up to three readings are returned. */
function readingsOf(address: string, start: number): Login[] {
  const login = loginOf(address);
  const [, user = login, password = ""] = /^([^:]*):(.*)$/.exec(login) ?? [];
  const [, shortest = ""] = /^([^/?#]{4,})@[\w-]+(?::\d+)?[/?#]/.exec(password) ?? [];
  const [, longest = ""] = /^[^\s:@/]*:(.*[^/\n])@/.exec(address) ?? [];
  const endsInParameter = /[?&; ][a-z_-]{2,40}[= ][\w.+-]*$/.test(longest.slice(-128));
  const passwords = [password, shortest];
  if (longest.length > password.length && !endsInParameter) passwords.push(longest);
  const readings = passwords
    .filter(Boolean)
    .map((each) => ({ user, password: each, start: start + user.length + 1 }));
  const isToken = looksRandom(user) && user.length >= 16 && !looksRandom(password);
  return isToken ? [{ user: "", password: user, start }, ...readings] : readings;
}

function loginOf(address: string): string {
  // Only a password may hold a space.
  const [word = ""] = /^[^\s:@/]*:[^\n@/]*@\S*|^\S*/.exec(address) ?? [];
  const [sure] = LOGIN_BEFORE_SURE_HOST.exec(word) ?? [];
  if (sure !== undefined) return sure;
  const [authority = ""] = /^[^/?#]*/.exec(word) ?? [];
  // After a `:` comes a password, which may hold a `/` and so reach past the authority.
  const end = (authority.includes(":") ? word : authority).lastIndexOf("@");
  return word.slice(0, Math.max(0, end));
}

export function percentDecoded(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
}
