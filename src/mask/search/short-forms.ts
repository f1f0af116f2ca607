import { escapeRegExp } from "../../text/text.js";
import type { Run } from "./form-index.js";
import type { Form } from "../forms/forms.js";

/** Finds the forms that are too short for the index. They count only when whole. */
export class ShortForms {
  readonly #forms = new Map<string, Form[]>();
  readonly #lengths: number[];
  readonly #pattern: RegExp;

  constructor(forms: readonly Form[]) {
    for (const form of forms) {
      const text = form.bytes.toString("latin1");
      const same = this.#forms.get(text);
      if (same) same.push(form);
      else this.#forms.set(text, [form]);
    }
    const texts = [...this.#forms.keys()];
    this.#lengths = [...new Set(texts.map((text) => text.length))];
    this.#pattern = new RegExp(texts.map(escapeRegExp).join("|"), "g");
  }

  runs(bytes: Buffer): Run[] {
    const runs: Run[] = [];
    if (this.#forms.size === 0) return runs;
    const text = bytes.toString("latin1");
    for (let match; (match = this.#pattern.exec(text)); this.#pattern.lastIndex = match.index + 1) {
      const start = match.index;
      for (const length of this.#lengths) {
        const end = start + length;
        const forms = end <= text.length ? this.#forms.get(text.slice(start, end)) : undefined;
        if (forms)
          runs.push({ start, end, pieces: forms.map((form) => ({ form, offset: 0, start, end })) });
      }
    }
    return runs;
  }
}
