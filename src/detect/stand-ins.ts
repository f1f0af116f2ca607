// Values that stand where a secret would, and protect nothing: stock defaults, a template's "your-key-here",
// and the samples in manuals.
import { FILLER, MARKER_PREFIX } from "../model/marker.js";
import { isPlainText, looksRandom } from "./words.js";

/** What says "yes", "no" or "nothing". */
export const SWITCH =
  /^(?:true|false|yes|no|on|off|enabled|disabled|null|nil|none|undefined|[01~]|\{\}|\[\])$/i;
/** What software comes with, and what people type when it asks for a password that does not matter. */
const STOCK_WORDS =
  `postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio minioadmin elastic oracle
  neo4j keycloak grafana docker root admin administrator user guest sa password passwd pass secret changeme changeit
  example default test testing demo app dev development local localhost staging prod production`.split(
    /\s+/,
  );
const STOCK_DEFAULT = new RegExp(
  `^(?:${STOCK_WORDS.join("|")})?(?:1|12|123|1234|12345|123456|12345678)?$`,
  "i",
);
const INSTRUCTION =
  /(?:^|[^a-z])(?:your(?![a-z])|your\w*(?:pass|pwd|secret|key|token|name|domain|host|site|app)|replace|insert|todo|redacted)|change.?(?:me|this|it)|example(?!\.\w+\/.)|placeholder|[-_ ]here$|^<.*>$|^\[.*\]$|\.\.\.$|xxx|\*\*\*|^(.)\1*$/i;
/** Blanked out, marked as AWS marks its examples, or a sample of jwt.io, Stripe or GitHub. */
const SAMPLE =
  /EXAMPLE|[xX*]{8}|0{16}|\.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiw(?:iaWF0IjoxNTE2MjM5MDIy|iYWRtaW4iOnRydWU?)|_4eC39HqLyjWDarjtT1zdp7dc|_16C7e42F292c6912E7710c838347Ae178B4a/;
/** Typed along the keyboard or the alphabet. */
export const COUNTED =
  /0?12345(?:6(?:7(?:8(?:90?)?)?)?)?|abcdef(?:gh?(?:ij?(?:kl?(?:mn?(?:op?)?)?)?)?)?/i;
/** Tests and manuals say what a value is for. People who choose a password seldom do. */
const FOR_SHOW =
  /pass|pwd|p[a@4][s$5]{2}w|s[e3]cr[e3]t|token|key|auth|user|test|fake|mock|dummy|sample|demo|foo|bar$|valid|wrong|hash|hidden|string|abc|qwerty/i;

/** What a template has where a value is to go: a stock default, a switch or an instruction. */
export function isTemplateValue(text: string): boolean {
  if (STOCK_DEFAULT.test(text) || SWITCH.test(text)) return true;
  return INSTRUCTION.test(text) && isPlainText(text.replace(/([\w*])\1{2,}/g, " "));
}

/** It looks like a token, but is a manual's sample, an alphabet, or something that warden wrote. */
export function isSample(text: string): boolean {
  const isAlphabet = text.length >= 40 && text.length <= 94 && new Set(text).size === text.length;
  return isAlphabet || SAMPLE.test(text) || text.includes(FILLER) || text.includes(MARKER_PREFIX);
}

/** Whether a value in code or prose is likely made up. It is too lax for a value that someone stored. */
export function isForShow(text: string): boolean {
  return (
    isSample(text) ||
    COUNTED.test(text) ||
    isTemplateValue(text) ||
    (FOR_SHOW.test(text) && !looksRandom(text.replace(new RegExp(FOR_SHOW, "gi"), " ")))
  );
}
