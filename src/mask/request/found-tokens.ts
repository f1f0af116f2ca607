// The credentials in a text that their format or their name gives away, less the examples.
import { isPlaceholder, isSample } from "../examples.js";
import { type Token, tokensIn } from "../token-formats.js";
import { isPlainText, isRandomKey, looksRandom, readsAsKey } from "../words.js";
import type { Hit } from "./known-values.js";

export interface FoundToken extends Hit {
  /** Without what stood between its lines. */
  value: string;
}

/** These end in a letter, which would join the token that follows them. */
// eslint-disable-next-line no-control-regex
const ESCAPE = /\\[nrt]|(?:\x1b|\\u001b)\[[\d;]{0,16}[mK]|\\u00[0-3][\da-f]/g;
const KEY_LINE = /[A-Za-z\d+/](?:[A-Za-z\d+/]|\\\/){31,16384}={0,2}/;
/** It may be short: what ends the next line before the closing armour, or the next word if all is on one line. */
const LAST_LINE =
  /^(?:[^\n]{0,8}\n[\s"'+,\\]*(?:[^\n]*?[^A-Za-z\d+/\n])??| )([A-Za-z\d+/]+={0,2})(?=["',\\\r]*\n| $)/;
/** Room for a line's number or file name, and for the headers of an encrypted key. */
const LONGEST_GAP = 300;
const LONGEST_LINE = 16384;
const CODE = /["'`<>(){}[\]\\|]|^%\w$|^\d+[?#,;]/;
const STAND_IN = /pass|pwd|secret|token|key|auth|user|foo|bar|test|redacted|hidden/i;

/** The end of a secret's name, and its value. It starts at the telling word, which is quick to find. */
const ASSIGNED =
  /(?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|private|auth|license|encryption|signing|master)[_-]?key)(?:[_-]?key)?(?:_base)?(?=(\\?["']? {0,3}(?:=>|[=:]) {0,3}\\?["']?)([^\s"'`,;&()<>[\]{}\\]{10,512}))/gi;
/** An agent has to send these back to page through a list or to repeat a call. */
const NO_SECRET =
  /(?:next|page|paging|pagination|continuation|cursor|sync|resume|idempotency|change|public)[_-]?token$/i;

/** Such as the `DB_PASS: Rb7mQ2xL9vK4` of a Compose file or a shell's profile, which are no known source. */
function assignedKeys(text: string): FoundToken[] {
  return [...text.matchAll(ASSIGNED)].flatMap(({ 0: word, 1: sign = "", 2: value = "", index }) => {
    if (!isRandomKey(value) || isSample(value) || /^[$~/]|^\w+\.\w+$/.test(value)) return [];
    const [name = word] =
      /[A-Za-z][\w-]*$/.exec(text.slice(Math.max(0, index - 48), index + word.length)) ?? [];
    const start = index + word.length + sign.length;
    // The name goes into the marker, so it must not be the end of another secret.
    return NO_SECRET.test(name)
      ? []
      : { name: readsAsKey(name) ? name : word, start, end: start + value.length, value };
  });
}

export function foundTokens(written: string): FoundToken[] {
  if (written.length < 16) return [];
  const text = written.replace(ESCAPE, (escape) => "\n".repeat(escape.length));
  const byFormat = tokensIn(text).flatMap((token) => {
    const name = token.kind.replace(/^an? /, "");
    if (token.text.startsWith("-----")) return keyAfter(text, token.start, name) ?? [];
    const { start, text: value } = token;
    return isExample(token) ? [] : { name, start, end: start + value.length, value };
  });
  return [...byFormat, ...assignedKeys(text)];
}

function isExample({ kind, text }: Token): boolean {
  if (isSample(text) || isPlaceholder(text)) return true;
  if (kind === "a JSON web token")
    return !Buffer.from(text.split(".")[0] ?? "", "base64url").includes('"alg"');
  if (kind !== "a password in a URL") return text.length < 20 || isPlainText(text);
  return (
    text.length < 6 || CODE.test(text) || (STAND_IN.test(text) && !looksRandom(text.replace(/\d+$/, "")))
  );
}

/** The lines of base64 after the armour, whatever a tool has put before each. Source code has none. */
function keyAfter(text: string, armour: number, name: string): FoundToken | undefined {
  const lines: string[] = [];
  let [start, end] = [0, armour + "-----BEGIN".length];
  for (;;) {
    const ahead = text.slice(end, end + LONGEST_GAP);
    const [gap = ""] = ahead.split(/-----(?:END|BEGIN)/, 1);
    // A long name in code, or a path before each line, has the letters of base64 too.
    const next = [...gap.matchAll(new RegExp(KEY_LINE, "g"))].find(
      ([run]) => /\d/.test(run) && looksRandom(run),
    );
    if (!next) {
      const last = lines.length > 0 && gap !== ahead ? LAST_LINE.exec(gap) : null;
      if (last?.[1]) {
        lines.push(last[1]);
        end += last[0].length;
      }
      return lines.length > 0 ? { name, start, end, value: lines.join("\n") } : undefined;
    }
    const from = end + next.index;
    const [line = ""] = KEY_LINE.exec(text.slice(from, from + LONGEST_LINE)) ?? [];
    if (lines.push(line) === 1) start = from;
    end = from + line.length;
  }
}
