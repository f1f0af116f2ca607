// Values that hold nothing themselves: they name other variables, or a secret that another tool keeps.
import { isHarmless } from "./classifier.js";
import { isNamedLikeSecret } from "./names.js";
import { isPlainText } from "./words.js";

const VARIABLE = /\$\{([A-Za-z_]\w{0,127})(?::?[-+?]([^{}]{0,256}))?\}|\$([A-Z_][A-Z_\d]{0,127})(?![a-z])/g;

const OTHER_TOOL =
  /^(?:encrypted:|ENC[[(]|(?:op|bw|pass|keeper|berglas|sm|gsm|aws-?s?sm|secrets?|doppler|infisical|vault):\/\/|ref\+\w+:\/\/|(?:vault|ssm|varlock|secretsmanager):|arn:aws[\w-]*:(?:secretsmanager|ssm):|@Microsoft\.KeyVault\(|(?:varlock|exec|op|ref)\(|\$ANSIBLE_VAULT|\{\{.*\}\}$|<%=)/;

/** Ciphertext, or the address of a secret, that only another tool can turn into the value. */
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
  if (isNamedLikeSecret(name)) return /^(?:Bearer |Basic )?[\0:]+$/.test(rest);
  // A password has to be a reference, and nothing else.
  const passwords = rest.matchAll(/:\/\/[^:/@]*:([^@/]*)@|(?:pass\w*|pwd|secret|token|key)=([^;&\s]*)/gi);
  return isPlainText(rest) && [...passwords].every(([, login, pair]) => /^\0*$/.test(login ?? pair ?? ""));
}
