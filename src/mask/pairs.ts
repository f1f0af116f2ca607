// The fields of a connection string, a query or an argument list.
import { isHarmless } from "./classifier.js";
import { type Field, flagField, unexplained, unquoted } from "./fields.js";
import { isNamedLikeSecret } from "./names.js";
import { isDomain } from "./shapes.js";
import { isPlainText, readsAsKey } from "./words.js";

const FLAG = String.raw`(?<=^|\s)(-[A-Za-z]|--[a-z][\w.-]{0,79}|-D[\w.-]{1,79}(?==))(?:=|\s{1,8}|$)`;
/** `User Id`, but not the last word of a passphrase and the key after it. */
const KEY_WITH_SPACES = String.raw`(?<=^(?=[A-Z])|; ?)[A-Za-z]{1,20}(?: [A-Za-z]{1,20}){1,3}`;
const KEY = String.raw`(?<=^|[\s;,&?#{(])["']?(${KEY_WITH_SPACES}|[A-Za-z_][\w.-]{0,79})["']?(?: ?= ?|: )`;
/** A quoted value is taken too, so that no key is sought inside it. */
const OPENING = new RegExp(String.raw`(?:${FLAG}|${KEY})("[^"]{0,999}"|'[^']{0,999}')?`, "g");

/** A key or flag, and all the text up to the next. */
interface Pair extends Field {
  valueStart: number;
  end: number;
  isFlag: boolean;
}

/**
 * Undefined unless some key is recognised, since a password may hold `;` and `=` itself. For the same reason
 * a pair that is not recognised may be the rest of the value before it.
 */
export function pairFields(text: string): Field[] | undefined {
  const { lead, pairs } = pairsIn(text);
  return pairs.some(isRecognised) ? fieldsOf(text, lead, pairs) : undefined;
}

/** For text that is known to consist of pairs, such as the rest of a URL. */
export function fieldsOfPairs(text: string): Field[] {
  const { lead, pairs } = pairsIn(text);
  return fieldsOf(text, lead, pairs);
}

function pairsIn(text: string): { lead: string; pairs: Pair[] } {
  const openings = [...text.matchAll(OPENING)].filter(({ 1: flag, 2: key = "", index }, at, all) => {
    const before = all[at - 1];
    // In `--password ab=cd` the second key is the first one's value.
    const isValue = !flag && before !== undefined && before.index + before[0].length === index;
    return !isValue && readsAsKey(flag ?? key);
  });
  const closers = text.startsWith("{") ? "}" : ";";
  const pairs = openings.map(({ 0: opening, 1: flag, 2: key = "", 3: quoted = "", index }, at): Pair => {
    const valueStart = index + opening.length - quoted.length;
    const next = openings[at + 1]?.index;
    const written = withoutSeparator(text.slice(valueStart, next), next === undefined ? closers : ";,&?#");
    const field = flag ? flagField(flag, unquoted(written)) : { key, value: unquoted(written) };
    return { ...field, valueStart, end: valueStart + written.length, isFlag: flag !== undefined };
  });
  return { lead: withoutSeparator(text.slice(0, openings[0]?.index), ";,&?#{(|"), pairs };
}

function withoutSeparator(text: string, separators: string): string {
  const trimmed = text.trimEnd();
  return separators.includes(trimmed.at(-1) ?? "") ? trimmed.slice(0, -1) : trimmed;
}

const isSetting = ({ key, name = key, value }: Field): boolean => value !== "" && isHarmless(name, value);

function isRecognised(pair: Pair): boolean {
  if (pair.isFlag) return true;
  const isWord = pair.key.length >= 8 || isPlainText(pair.key);
  return isWord && (isNamedLikeSecret(pair.key) || isSetting(pair));
}

function fieldsOf(text: string, lead: string, pairs: readonly Pair[]): Field[] {
  const fields = isDomain(lead) ? [] : [unexplained(lead)];
  let open: { start: number; field: Field } | undefined;
  for (const pair of pairs) {
    const isRealKey = isRecognised(pair) || (pair.key.length >= 8 && isPlainText(pair.key));
    if (open && !isRealKey) {
      if (open.field.value === "") fields.push(open.field);
      open.field.value = text.slice(open.start, pair.end);
    } else {
      const field = { ...unexplained(""), isIncidental: true };
      open = isSetting(pair) || pair.value === "" ? undefined : { start: pair.valueStart, field };
    }
    fields.push(...readingsOf(pair));
  }
  return fields.filter(({ key, value }) => key !== "" || /[A-Za-z\d\x80-\uffff]/.test(value));
}

/** A value may also end at its first space, with something else after it. */
function readingsOf({ key, name, value, isFlag }: Pair): Field[] {
  const [, first, rest = ""] = /^("[^"]*"|'[^']*'|\S+)\s(.*)$/s.exec(value) ?? [];
  if (first === undefined || isSetting({ key, name, value })) return [{ key, name, value }];
  const short = { key, name, value: unquoted(first) };
  if (isFlag && isSetting(short)) return [unexplained(rest)];
  // The first word of a passphrase or a header says nothing alone.
  const isPhrase = !isFlag && /^(?:[a-z]+ [a-z ]+$|Bearer |Basic |token )/i.test(value);
  return isPhrase ? [{ key, name, value }] : [short, { key, name, value }];
}
