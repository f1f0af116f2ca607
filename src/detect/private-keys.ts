// Finds the body of a private key, whatever a tool has put before each of its lines.
import { looksRandom } from "./words.js";

interface PrivateKey {
  start: number;
  end: number;
  /** Without what stood between its lines. */
  value: string;
}

const ARMOUR =
  /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY|PuTTY-User-Key-File-\d[^]{0,2000}?Private-Lines: \d+/g;
const KEY_LINE = /[A-Za-z\d+/](?:[A-Za-z\d+/]|\\\/){31,16384}={0,2}/;
/**
 * A key's last line can be too short for `KEY_LINE`. It is the end of the line before the closing
 * armour, or the next word if the whole key is on one line.
 */
const LAST_LINE =
  /^(?:[^\n]{0,8}\n[\s"'+,\\]*(?:[^\n]*?[^A-Za-z\d+/\n])??| )([A-Za-z\d+/]+={0,2})(?=["',\\\r]*\n| $)/;
/** Room for a line's number or file name, and for the headers of an encrypted key. */
const LONGEST_GAP = 300;
const LONGEST_LINE = 16384;

export function privateKeysIn(text: string): PrivateKey[] {
  return [...text.matchAll(ARMOUR)].flatMap(
    (armour) => keyAfter(text, armour.index + armour[0].length) ?? [],
  );
}

/** Source code has armour too, but no lines of base64 after it. */
function keyAfter(text: string, armourEnd: number): PrivateKey | undefined {
  const lines: string[] = [];
  let start = 0;
  let end = armourEnd;
  for (;;) {
    const ahead = text.slice(end, end + LONGEST_GAP);
    const [gap = ""] = ahead.split(/-----(?:END|BEGIN)|Private-MAC|PuTTY-User/, 1);
    // A long name in code, or a path before each line, has the letters of base64 too.
    const next = [...gap.matchAll(new RegExp(KEY_LINE, "g"))].find(([run]) => looksRandom(run));
    if (!next) {
      const last = lines.length > 0 && gap !== ahead ? LAST_LINE.exec(gap) : null;
      if (last?.[1]) {
        lines.push(last[1]);
        end += last[0].length;
      }
      return lines.length > 0 ? { start, end, value: lines.join("\n") } : undefined;
    }
    const from = end + next.index;
    const [line = ""] = KEY_LINE.exec(text.slice(from, from + LONGEST_LINE)) ?? [];
    if (lines.length === 0) start = from;
    lines.push(line);
    end = from + line.length;
  }
}
