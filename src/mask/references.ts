// Values that hold nothing themselves: they name other variables, or a secret that another tool keeps.
import { isHarmless } from "./classifier.js";
import { isNamedLikeSecret } from "./names.js";
import { isPlainText } from "./words.js";

/** Without braces it has to stand apart, or it may be the middle of a password. */
const VARIABLE =
  /\$\{([A-Za-z_]\w{0,127})(?::?[-+?]([^{}]{0,256}))?\}|(?<![A-Za-z\d])\$([A-Z][A-Z_]{1,127}\d?)\b/g;

const OTHER_TOOL =
  /^(?:encrypted:|ENC[[(]|(?:op|bw|pass|keeper|berglas|sm|gsm|aws-?s?sm|secrets?|doppler|infisical|vault):\/\/|ref\+\w+:\/\/|(?:vault|ssm|varlock|secretsmanager):|arn:aws[\w-]*:(?:secretsmanager|ssm):|@Microsoft\.KeyVault\(|(?:varlock|exec|op|ref)\(|\$ANSIBLE_VAULT|\{\{.*\}\}$|<%=)/;

/** It looks like ciphertext, or the address of a secret. That is a reason to leave it be, and none to show it. */
export function belongsToOtherTool(value: string): boolean {
  return OTHER_TOOL.test(value);
}

/** The variables that it names without braces. */
export function bareReferencesIn(value: string): string[] {
  return [...value.matchAll(VARIABLE)].flatMap(([, , , bare]) => bare ?? []);
}

/** Whether it names other variables, and all that it adds to them is plain: `postgres://app:${DB_PASS}@db/shop`. */
export function onlyRefers(name: string, value: string): boolean {
  const references = [...value.matchAll(VARIABLE)];
  const hasPlainDefaults = references.every(([, other = "", fallback = ""]) => isHarmless(other, fallback));
  const rest = value.replace(VARIABLE, "\0");
  if (references.length === 0 || !hasPlainDefaults || rest.includes("$")) return false;
  if (isNamedLikeSecret(name)) return /^(?:Bearer|Basic|token)?\W+$/.test(rest);
  // A password has to be a reference, and nothing else.
  const passwords = rest.matchAll(/:\/\/[^:/@]*:([^@/]*)@|(?:pass\w*|pwd|secret|token|key)=([^;&\s]*)/gi);
  return isPlainText(rest) && [...passwords].every(([, login, pair]) => /^\0*$/.test(login ?? pair ?? ""));
}
