import { escapeRegExp } from "../model/text.js";
import { LITERAL } from "./commonplace.js";
import { opensWord, type Span } from "./edges.js";
import type { Form } from "./forms.js";

const COLOUR = String.raw`(?:\x1b\[[\d;]{0,16}m){0,3}`;
const QUOTE = String.raw`${COLOUR}(?:\\{0,7}["'])?${COLOUR}`;
/** As `env`, JSON, YAML, PHP and a list of Kubernetes variables write it. After a flag, a space is enough. */
const ASSIGNMENT = String.raw`${QUOTE}\]?(?: {0,3}(?:=>|[=:]) {0,3}\[?|,?\s{1,24}"?value"?: ?|(?<=-\w{1,40}) )${QUOTE}`;
const VALUE = String.raw`(\w{1,16}(?!\w|[./-]\w)|\{\}|\[\])`;

/** Finds commonplace values where they follow their labels. */
export class LabelledValues {
  readonly #forms = new Map<string, Form>();
  readonly #variables: Form[];
  readonly #pattern: RegExp | undefined;

  constructor(forms: readonly Form[]) {
    const labels = new Set<string>();
    for (const form of forms) {
      const label = Buffer.from(form.part.label?.text ?? "").toString("latin1");
      labels.add(escapeRegExp(label));
      this.#forms.set(`${label} ${form.part.text}${form.part.label?.kind === "user" ? "@" : ""}`, form);
    }
    this.#variables = forms.filter(({ part }) => part.label?.kind === "variable" && !LITERAL.test(part.text));
    if (labels.size > 0) this.#pattern = new RegExp(`(${[...labels].join("|")})${ASSIGNMENT}${VALUE}`, "g");
  }

  find(bytes: Buffer): (Span & { form: Form })[] {
    if (!this.#pattern) return [];
    const text = bytes.toString("latin1");
    // What `printenv NAME` prints.
    const [firstLine] = /^\w{1,16}(?=\r?\n|$)/.exec(text) ?? [];
    const alone = this.#variables.find(({ part }) => part.text === firstLine);
    const found = alone ? [{ form: alone, start: 0, end: alone.bytes.length }] : [];
    for (let match; (match = this.#pattern.exec(text)); this.#pattern.lastIndex = match.index + 1) {
      const [whole, label = "", value = ""] = match;
      const end = match.index + whole.length;
      const form =
        this.#forms.get(`${label} ${value}`) ?? this.#forms.get(`${label} ${value}${text[end] ?? ""}`);
      if (form && opensWord(bytes, match.index)) found.push({ form, start: end - value.length, end });
    }
    return found;
  }
}
