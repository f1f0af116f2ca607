// A stretch of a secret counts only if it gives the secret away.
import { type Stretch, tellingStretches } from "../../detect/stretches.js";
import { type Piece, widen } from "./form-index.js";
import type { Form } from "../forms/forms.js";

/** More than any stretch needs, in any encoding. */
const WIDEN_BY = 512;

/** Worked out at a form's first match, which most never have. */
const stretches = new WeakMap<Form, Stretch[]>();

/** The stretches of the part's text that give it away, scaled to positions in the form. */
function stretchesOf(form: Form): Stretch[] {
  const text = form.kind === "line" ? form.bytes.toString("latin1") : form.part.text;
  const scale = form.bytes.length / text.length;
  const inText = tellingStretches(text, form.part.format);
  const scaled = inText.map(({ from, to, needed }) => ({
    from: from * scale,
    to: to * scale,
    needed: Math.floor((needed - 1) * scale) + 1,
  }));
  stretches.set(form, scaled);
  return scaled;
}

/** The pieces lie in `text`. `beside` is how many more bytes of the form were found on other lines. */
export function givesSecretAway(pieces: readonly Piece[], text: Buffer, beside = 0): boolean {
  return pieces.some((piece) => {
    const { form, offset, start, end } = widen(piece, text, WIDEN_BY);
    const length = end - start + beside;
    // A whole line of a value may be plain words. One with a long number may be a recovery code.
    const countsWhole = form.kind !== "line" || /\d{4}/.test(form.bytes.toString("latin1"));
    if (countsWhole && length >= (form.certain ?? form.bytes.length)) return true;
    return (stretches.get(form) ?? stretchesOf(form)).some(
      ({ from, to, needed }) =>
        Math.round(Math.min(to, offset + length) - Math.max(from, offset)) >= needed,
    );
  });
}
