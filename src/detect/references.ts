// Values that hold nothing themselves: they name other variables, or a secret that another tool keeps.
import { isPlainText } from "./words.js";

/** Without braces it has to stand apart, or it may be the middle of a password. */
const VARIABLE =
  /\$\{([A-Za-z_]\w{0,127})(?::?([-+?=])([^{}]{0,256}))?\}|(?<![A-Za-z\d])\$([A-Z][A-Z_]{1,127}\d?)\b/g;

const OTHER_TOOL =
  /^(?:encrypted:|ENC[[(]|(?:op|bw|pass|keeper|berglas|sm|gsm|aws-?s?sm|secrets?|doppler|infisical|vault):\/\/|ref\+\w+:\/\/|(?:vault|ssm|varlock|secretsmanager):|arn:aws[\w-]*:(?:secretsmanager|ssm):|@Microsoft\.KeyVault\(|(?:varlock|exec|op|ref)\(|\$ANSIBLE_VAULT|\{\{.*\}\}$|<%=)/;
/** A command's output, or a slot of a template or a format. */
const SLOT =
  /\$\([a-z]+[ )]|[$#]?\{\{|[$#%]\{[\w.:-]|<[%?]|^%\w+%$|^%(?:\(\w+\))?[a-z]$|^\{[\w.]*\}$|^\$[a-z_]+$/;

/** It looks like ciphertext, or the address of a secret in another tool. That does not prove it safe to show. */
export function belongsToOtherTool(value: string): boolean {
  return OTHER_TOOL.test(value);
}

/** The variables that it names without braces. */
export function bareReferencesIn(value: string): string[] {
  return [...value.matchAll(VARIABLE)].flatMap(({ 4: bare }) => bare ?? []);
}

/** The defaults that its references have, as `${DB_PASS:-hunter2}` does, each with its variable. */
export function defaultsIn(value: string): { name: string; value: string }[] {
  return [...value.matchAll(VARIABLE)].flatMap(([, name = "", sign, fallback]) =>
    fallback && sign !== "?" ? { name, value: fallback } : [],
  );
}

/** Each reference becomes `${}`. */
export function withoutReferences(value: string): string {
  return value.includes("$") ? value.replace(VARIABLE, () => "${}") : value;
}

/** Whether the secret comes from elsewhere, and what stands here is only plain text around that. */
export function isReference(value: string): boolean {
  if (belongsToOtherTool(value)) return true;
  const rest = withoutReferences(value);
  return (rest.includes("${}") || SLOT.test(rest)) && isPlainText(rest.replace(/[$#%][{(]/g, " "));
}
