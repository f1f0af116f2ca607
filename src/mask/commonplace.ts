// Values that are no secret by nature. Masking every `2` or `postgres` would ruin output and give the value
// away, so they are masked only next to the name that they are the value of.
import { opensWord, type Span } from "./edges.js";
import type { Form } from "./forms.js";

const LITERAL = /^(?:\d\d?|true|false|null|True|False|None|TRUE|FALSE|yes|no|on|off|\{\}|\[\])$/;
/** What software comes with, and what people type when it asks for a password that does not matter. */
const STOCK_DEFAULTS =
  `postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio minioadmin elastic
  oracle neo4j keycloak grafana docker root admin administrator user guest sa password passwd pass secret
  changeme changeit example default none test demo app dev development local localhost staging prod production`.split(
    /\s+/,
  );

export function isCommonplace(text: string): boolean {
  return text.length < 16 && (STOCK_DEFAULTS.includes(text) || LITERAL.test(text));
}

/** What has to stand before a commonplace value: its variable or key, or the user whose password it is. */
export interface Label {
  text: string;
  kind: "variable" | "key" | "user";
}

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
      labels.add(label.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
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
