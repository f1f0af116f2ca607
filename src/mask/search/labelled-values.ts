// Finds the secrets that could turn up by chance: after their name, in their URL, or as the whole output.
// This is the one search after a label, for streams and for model requests.
import { kindOfName, soundsSecret } from "../../detect/names.js";
import { matchAt, SIGN, WORDY_SIGN } from "../../detect/pairs.js";
import { isTemplateValue, SWITCH } from "../../detect/stand-ins.js";
import { escapeRegExp } from "../../text/text.js";
import { opensWord, type Span } from "./edges.js";
import type { Piece } from "./form-index.js";
import { type Form, isChosen, type NamedPart } from "../forms/forms.js";
import { formsByText } from "./short-forms.js";

const COLOUR = String.raw`(?:\x1b\[[\d;]{0,16}m)`;
const QUOTE = String.raw`(?:\\{0,7}["'])`;
/** A name and its sign, in colour too. It is matched backwards, from the start of a value. */
const AFTER_NAME = new RegExp(
  String.raw`(?<=([\w.-]{1,128})(?:${QUOTE}?${COLOUR}{1,3})?(?:${SIGN}|${WORDY_SIGN}|(?<=-\w{1,40}) )(?: |${COLOUR}){0,4}\[?${QUOTE}?${COLOUR}{0,3})`,
  "dy",
);
const AFTER_USER = /(?<=([\w.%+-]{0,128}):)/y;

/** Says whether the label at some position is one for this part. */
type LabelTest = (part: NamedPart) => boolean;

export class LabelledValues {
  readonly #forms: Map<string, Form[]>;
  readonly #pattern: RegExp | undefined;

  constructor(forms: readonly Form[]) {
    this.#forms = formsByText(forms);
    const values = [...this.#forms.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp);
    if (values.length > 0)
      this.#pattern = new RegExp(String.raw`(?:${values.join("|")})(?![./-]?\w)`, "g");
  }

  find(bytes: Buffer): Piece[] {
    if (!this.#pattern) return [];
    const text = bytes.toString("latin1");
    const found: Piece[] = [];
    for (const { 0: value, index: start } of text.matchAll(this.#pattern)) {
      const span = { start, end: start + value.length };
      const isLabelFor =
        asWholeOutput(text, span) ?? afterUser(text, span) ?? afterName(text, span, bytes);
      const form = isLabelFor && this.#forms.get(value)?.find(({ part }) => isLabelFor(part));
      if (form) found.push({ ...span, form, offset: 0 });
    }
    return found;
  }
}

/** What `printenv NAME` prints. */
function asWholeOutput(text: string, { start, end }: Span): LabelTest | undefined {
  if (start > 0 || !/^\r?\n?$/.test(text.slice(end, end + 3))) return undefined;
  return (part) => {
    const isWholeVariable = part.key === part.name && part.user === undefined;
    const isUsualOutput = /^\d\d?$/.test(part.text) || SWITCH.test(part.text);
    return isChosen(part) || (isWholeVariable && !isUsualOutput);
  };
}

/**
 * A model request makes one exception to `asWholeOutput`. There, a string that is one word, such as
 * `test` or `frontend`, is more likely a person's answer than a variable's value.
 */
export function mayBeAnAnswer({ needsName, text, key }: NamedPart): boolean {
  return needsName === true && (isTemplateValue(text) || !soundsSecret(key));
}

/** As in `user:VALUE@host`. */
function afterUser(text: string, { start, end }: Span): LabelTest | undefined {
  if (text[end] !== "@") return undefined;
  const user = matchAt(AFTER_USER, text, start)?.[1];
  if (user === undefined) return undefined;
  return (part) =>
    isChosen(part) || (part.user === user && text.startsWith(part.host ?? "", end + 1));
}

/** As in `NAME=VALUE`. */
function afterName(text: string, { start }: Span, bytes: Buffer): LabelTest | undefined {
  const nameAt = matchAt(AFTER_NAME, text, start)?.indices?.[1];
  if (!nameAt) return undefined;
  const [nameStart, nameEnd] = nameAt;
  const name = text.slice(nameStart, nameEnd);
  // A cluster's `secret` and a `projectKey` often hold the project's name, which is no password there.
  const isSecretsName =
    ["password", "key"].includes(kindOfName(name)) &&
    !/^secrets?$|(?<!(?:api|secret)[_-]?)keys?$/i.test(name);
  return (part) => {
    const { key, user } = part;
    const isOwnName =
      key !== "" &&
      user === undefined &&
      name.endsWith(key) &&
      opensWord(bytes, nameEnd - key.length);
    return isOwnName || (isSecretsName && isChosen(part));
  };
}
