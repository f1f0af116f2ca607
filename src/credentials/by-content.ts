// The format of a file whose name says nothing.
import { findSecrets } from "../detect/find.js";
import { looksRandom } from "../detect/words.js";
import { type Format, isSourceFile } from "./places.js";

/** Tests and documentation are full of secrets that were made up. */
const MADE_UP =
  /(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|mocks?|examples?|samples?|docs?|node_modules|vendor)[/._-]|\.(?:mdx?|rst)$/i;
/** Web pages publish access keys and JSON web tokens. */
const PUBLISHED = /^(?:A[KS]IA|AIza|eyJ)/;
/** A quick test, so that the detector runs on few files. */
const MAY_HOLD_ONE = /[A-Za-z\d]{20}|[A-Za-z]\d\w{8}|kind: Secret\n/;

/** `path` gives its path from the top of the project. */
export function formatByContent(text: string, path: () => string): Format | undefined {
  const whole = formatOfWhole(text);
  if (whole && !isSourceFile(path())) return whole;
  if (!MAY_HOLD_ONE.test(text) || MADE_UP.test(path())) return undefined;
  const isReal = (value: string): boolean =>
    !PUBLISHED.test(value) && (looksRandom(value) || text.includes("kind: Secret\n"));
  return findSecrets(text).some(({ value }) => isReal(value)) ? "settings" : undefined;
}

/** A private key, a single word, or nothing but variables. */
export function formatOfWhole(text: string): Format | undefined {
  if (
    /^\s*-----BEGIN [A-Z ]*PRIVATE KEY|^[\w.-]{20,4096}\n?$|"private_key": "-----BEGIN/.test(text)
  )
    return "settings";
  const isVariables =
    text.includes("=") && !/^(?![ \t]*(?:#|$|(?:export )?[A-Z][A-Z\d_]*=))/m.test(text);
  return isVariables ? "fields" : undefined;
}
