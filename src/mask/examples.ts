// Tells the credentials of documentation and templates from real ones.
import { isCommonplace } from "./commonplace.js";
import { FILLER } from "./marker.js";
import { isPlainText } from "./words.js";

/** AWS marks its examples, others blank theirs out, and the rest are the samples of jwt.io, Stripe and GitHub. */
const SAMPLE =
  /EXAMPLE|[xX*]{8}|0{16}|\.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiw(?:iaWF0IjoxNTE2MjM5MDIy|iYWRtaW4iOnRydWU?)|_4eC39HqLyjWDarjtT1zdp7dc|_16C7e42F292c6912E7710c838347Ae178B4a/;
const INSTRUCTION =
  /your|change.?(?:me|this|it)|replace|example|placeholder|dummy|sample|todo|[-_ ]here$|^<.*>$|\.\.\.$/i;

export const isSample = (text: string): boolean => SAMPLE.test(text) || text.includes(FILLER);

/** What a template has where a value is to go. */
export function isPlaceholder(text: string): boolean {
  const words = text.replace(/([\w*])\1{2,}/g, " ");
  return (
    isCommonplace(text) ||
    ((INSTRUCTION.test(text) || /xxx|\*\*\*|^(.)\1*$/i.test(text)) && isPlainText(words))
  );
}
