import { escapeRegExp, groupBy } from "../../text/text.js";
import type { PieceRun } from "./form-index.js";
import type { Form } from "../forms/forms.js";

/** By their bytes, as text with one character for each. */
export function formsByText(forms: readonly Form[]): Map<string, Form[]> {
  return groupBy(forms, (form) => form.bytes.toString("latin1"));
}

/** Finds the forms that are too short for the index. They count only when whole. */
export class ShortForms {
  readonly #forms: Map<string, Form[]>;
  readonly #lengths: number[];
  readonly #pattern: RegExp;

  constructor(forms: readonly Form[]) {
    this.#forms = formsByText(forms);
    const texts = [...this.#forms.keys()];
    this.#lengths = [...new Set(texts.map((text) => text.length))];
    this.#pattern = new RegExp(texts.map(escapeRegExp).join("|"), "g");
  }

  runs(bytes: Buffer): PieceRun[] {
    const runs: PieceRun[] = [];
    if (this.#forms.size === 0) return runs;
    const text = bytes.toString("latin1");
    for (let match = this.#pattern.exec(text); match; match = this.#pattern.exec(text)) {
      const start = match.index;
      // Two forms may overlap.
      this.#pattern.lastIndex = start + 1;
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
