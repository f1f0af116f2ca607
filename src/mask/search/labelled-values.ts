// Finds the secrets that could turn up by chance: after their name, in their URL, or as the whole output.
import { kindOfName } from "../../detect/names.js";
import { SIGN, WORDY_SIGN } from "../../detect/pairs.js";
import { isTemplateValue, SWITCH } from "../../detect/stand-ins.js";
import { escapeRegExp } from "../../text/text.js";
import { opensWord, type Span } from "./edges.js";
import type { Form } from "../forms/forms.js";

const COLOUR = String.raw`(?:\x1b\[[\d;]{0,16}m)`;
const QUOTE = String.raw`(?:\\{0,7}["'])`;
/** A name and its sign, in colour too. It is matched backwards, from the start of a value. */
const AFTER_NAME = new RegExp(
  String.raw`(?<=([\w.-]{1,128})(?:${QUOTE}?${COLOUR}{1,3})?(?:${SIGN}|${WORDY_SIGN}|(?<=-\w{1,40}) )(?: |${COLOUR}){0,4}\[?${QUOTE}?${COLOUR}{0,3})`,
  "dy",
);
const AFTER_USER = /(?<=([\w.%+-]{0,128}):)/y;

/** Under any name for a secret, it says as much as under its own. */
const isOwnWord = ({ part: { text } }: Form): boolean => text.length >= 4 && !isTemplateValue(text);

export class LabelledValues {
  readonly #forms = new Map<string, Form[]>();
  readonly #pattern: RegExp | undefined;

  constructor(forms: readonly Form[]) {
    for (const form of forms) {
      const text = form.bytes.toString("latin1");
      this.#forms.set(text, [...(this.#forms.get(text) ?? []), form]);
    }
    const values = [...this.#forms.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp);
    if (values.length > 0)
      this.#pattern = new RegExp(String.raw`(?:${values.join("|")})(?![./-]?\w)`, "g");
  }

  find(bytes: Buffer): (Span & { form: Form })[] {
    if (!this.#pattern) return [];
    const text = bytes.toString("latin1");
    const found: (Span & { form: Form })[] = [];
    for (const { 0: value, index: start } of text.matchAll(this.#pattern)) {
      const span = { start, end: start + value.length };
      const form = this.#forms.get(value)?.find(labelTest(bytes, text, span));
      if (form) found.push({ ...span, form });
    }
    return found;
  }
}

function labelTest(bytes: Buffer, text: string, { start, end }: Span): (form: Form) => boolean {
  // What `printenv NAME` prints.
  if (start === 0 && /^\r?\n?$/.test(text.slice(end, end + 3)))
    return (form) =>
      isOwnWord(form) ||
      (form.part.key === form.part.name &&
        !/^\d\d?$/.test(form.part.text) &&
        !SWITCH.test(form.part.text) &&
        form.part.user === undefined);
  AFTER_NAME.lastIndex = AFTER_USER.lastIndex = start;
  const [, user] = (text[end] === "@" && AFTER_USER.exec(text)) || [];
  if (user !== undefined)
    return (form) =>
      isOwnWord(form) ||
      (form.part.user === user && text.startsWith(form.part.host ?? "", end + 1));
  const match = AFTER_NAME.exec(text);
  const [, nameEnd] = match?.indices?.[1] ?? [];
  if (nameEnd === undefined) return () => false;
  const name = match?.[1] ?? "";
  // A cluster's `secret` and a `projectKey` are often called as the project is.
  const isSecretsName =
    ["password", "key"].includes(kindOfName(name)) &&
    !/^secrets?$|(?<!(?:api|secret)[_-]?)keys?$/i.test(name);
  return (form) => {
    const { key, user: owner } = form.part;
    const isOwnName =
      key !== "" &&
      owner === undefined &&
      name.endsWith(key) &&
      opensWord(bytes, nameEnd - key.length);
    return isOwnName || (isSecretsName && isOwnWord(form));
  };
}
