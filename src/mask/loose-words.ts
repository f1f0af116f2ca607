// Text with no known structure is hidden whole. That covers any long stretch of it, but not a short password
// that a program has picked out and printed alone. This finds the words that could be one.
import { type Field, unexplained } from "./fields.js";
import { isPlainText } from "./words.js";

/** Anything longer is found as a fragment of the whole. */
const LONGEST_WORD = 23;
/** So that a large document does not become thousands of parts. */
const MOST_WORDS = 200;
/** `user:password`, a DSN with no scheme, or a line of `.pgpass`. */
const LOGIN =
  /(?<=^|[\s,;])(?:[\w.*-]{1,80}:){0,3}([\w.*@-]{1,80})(?::|\/(?=[^\s@]{4,23}@))([^\s@]{4,23})(?=(@[\w.-]{1,255}[(/:])|@|$|\s)/gm;
/** `.netrc`, an Authorization header, MySQL's `-p`, and an element of XML. */
const PASSWORD =
  /(?<=\spassword\s{1,8}|^(?:Bearer|Basic|token) |(?:^|\s)-p)\S{4,}|(?<=<\w{0,20}(?:password|secret|token|key)>)[^<]{4,80}/gi;

export function looseWords(text: string): Field[] {
  if (!/[\s,:<=|@]|^-p/.test(text.replace(/==?$/, ""))) return [];
  const items = /\s\S+\s/.test(text.replaceAll(", ", ",")) ? [] : text.split(/[,|] ?/);
  const logins = [text, ...(items.length > 1 ? items : [])].flatMap((item) => [...item.matchAll(LOGIN)]);
  const words = [
    ...(items.length > 1 ? items.map((item) => item.replace(/^[["']{1,2}|[\]"']{1,2}$/g, "")) : []),
    ...(text.match(/(?<=[A-Za-z]=["']?)[^\s;,&"']{6,}/g) ?? []),
    ...text.split(/[\s<>"',;=]+/).filter((word) => word.length >= 6 && !isPlainText(word)),
  ];
  return [
    ...logins.map(([, user, value = "", host]) => ({
      key: "",
      name: host ? "password" : "login",
      user,
      value,
    })),
    ...Array.from(text.matchAll(PASSWORD), ([value]) => ({ key: "", name: "password", value })),
    ...words
      .filter((word) => word.length >= 4 && word.length <= LONGEST_WORD && word !== text)
      .map(unexplained),
  ].slice(0, MOST_WORDS);
}
