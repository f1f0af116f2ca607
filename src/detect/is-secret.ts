// The first question, for a value with a name in a dotenv file, a credential file, the environment or the store.
import { type Field, jsonFields } from "./fields.js";
import { findSecrets } from "./find.js";
import { isLocation } from "./named-values.js";
import { kindOfName, soundsSecret } from "./names.js";
import { defaultsIn, isReference, withoutReferences } from "./references.js";
import { SWITCH } from "./stand-ins.js";
import { isDressedUp, isPassphrase, isPlainText, looksRandom } from "./words.js";

/** These may look random, and are meant to be shown. */
const PUBLIC_TEXT = new RegExp(
  [
    String.raw`-----BEGIN (?:CERTIFICATE|[A-Z ]{0,20}PUBLIC KEY)[^-]*-----[^-]*-----END`,
    // A certificate again, in base64.
    String.raw`LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS\S+`,
    String.raw`(?:ssh-\w+|ecdsa-sha2-\w+) AAAA\S+`,
    String.raw`\b(?:pk_(?:live|test)_|age1)\w+`,
    // A host, an address or an image.
    String.raw`(?<![\w.+@-])(?:[\w.+-]{1,64}@)?(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,12}(?![\w.-])`,
    String.raw`\bsha(?:256|384|512)[:-][\w+/]{40,}`,
  ].join("|"),
  "g",
);
/** A bundler publishes these variables. */
const BUNDLED = /^(?:(?:NEXT_|NUXT_|EXPO_)?PUBLIC|VITE|REACT_APP|VUE_APP|GATSBY)_/;
/** Made to be published: Google's, PostHog's and Mapbox's keys, and Sentry's address. */
const BROWSER_KEY = /^(?:(?:AIza|phc_|pk[._])[\w.-]+|https:\/\/\w+@[\w.-]+\/\d+)$/;
const QUANTITY = /^\d{1,5}[a-z]{0,7}$/i;
const REVISION = /^(?:[\w./-]+[:@-])?[\da-f]{7,64}$/;

interface Rule {
  isSecret: boolean;
  when: (field: Field) => boolean;
}

/** The first rule that applies gives the answer. If none does, the value is no secret. */
const RULES: readonly Rule[] = [
  { isSecret: false, when: holdsNothing },
  { isSecret: true, when: hasSecretField },
  { isSecret: false, when: isDocumentOfSettings },
  { isSecret: false, when: isForBrowsers },
  { isSecret: true, when: holdsTokenOrLogin },
  { isSecret: false, when: ({ value }) => isReference(value) },
  { isSecret: true, when: isNamedAsSecret },
  { isSecret: false, when: isPublished },
  { isSecret: true, when: isUserWithPassword },
  { isSecret: true, when: isWebhook },
  { isSecret: true, when: looksLikePassword },
  { isSecret: true, when: ({ value }) => randomWordsIn(value).length > 0 },
];

export function isSecret(field: Field): boolean {
  const trimmed = { ...field, value: field.value.trim() };
  return RULES.find(({ when }) => when(trimmed))?.isSecret ?? false;
}

function holdsNothing({ value }: Field): boolean {
  return value === "" || SWITCH.test(value);
}

const fieldsInside = (value: string): Field[] => [
  ...(jsonFields(value) ?? []),
  ...defaultsIn(value),
];

function hasSecretField({ value }: Field): boolean {
  return fieldsInside(value).some(isSecret);
}

function isDocumentOfSettings({ name, value }: Field): boolean {
  return /^[[{]/.test(value) && !soundsSecret(name) && fieldsInside(value).length > 0;
}

function isForBrowsers({ name, value }: Field): boolean {
  const isMeantForThem = BROWSER_KEY.test(value) || name.endsWith("_ANON_KEY");
  return isMeantForThem && BUNDLED.test(name) && kindOfName(name) === "public";
}

function holdsTokenOrLogin({ value }: Field): boolean {
  return findSecrets(withoutReferences(value), "value").length > 0;
}

function isNamedAsSecret({ name, value, parent }: Field): boolean {
  const kind = kindOfName(name);
  if (kind === "password") return true;
  if (isLocation(value) || (kind !== "key" && QUANTITY.test(value))) return false;
  const isInListOfSecrets = parent !== undefined && (kind === "other" || name === "db");
  return soundsSecret(name) || isInListOfSecrets;
}

function isPublished({ name, value }: Field): boolean {
  if (/(?:version|tag|image|release|rev|revision|ref)$/i.test(name) && REVISION.test(value))
    return true;
  return kindOfName(name) === "public" && !/^\w+:\w+$/.test(value);
}

function isUserWithPassword({ name, value }: Field): boolean {
  return (
    /(?:login|users?|username)$/i.test(name) &&
    /^[\w.@-]+:\S{4}/.test(value) &&
    !/^\d+:\d+$/.test(value)
  );
}

/** Whoever knows a webhook's address can use it. */
function isWebhook({ name, value }: Field): boolean {
  if (!/hook|dsn/i.test(name) || !/^https:\/\/(?!localhost|127\.)/.test(value)) return false;
  const hasOwnPath = /[^/]\/[^/]/.test(value) && !/\/(?:web)?hooks?(?:\/\w+)?\/?$/.test(value);
  return hasOwnPath || looksRandom(value);
}

function looksLikePassword({ name, value }: Field): boolean {
  if (kindOfName(name) === "setting") return false;
  if (isPassphrase(value)) return true;
  if (name === "" || /[/:=,]/.test(value)) return false;
  if (isDressedUp(value) && /^[A-Z][a-z]|[!#^]/.test(value)) return true;
  // In base64 for URLs, `_` and `-` are digits and do not divide words.
  const word = /^(?=.*[a-z][A-Z])[\w-]{16,}$/.test(value) ? value.replace(/[_-]/g, "") : value;
  return /^[A-Za-z\d]+$/.test(word) && !isPlainText(word) && looksRandom(word, true);
}

/** What looks random in a value, other than in a host, a path or a public key. */
export function randomWordsIn(value: string): string[] {
  const text = value.replace(PUBLIC_TEXT, "host");
  return text.split(/\s+|(?<![A-Za-z\d])["']|["'](?![A-Za-z\d])/).flatMap((word) => {
    const afterHost = /:\/\/[^/?#;]*(.*)/.exec(word)?.[1];
    if (afterHost !== undefined) return afterHost.split(/[/?&=;,]/).filter(isRandomInUrl);
    const values = word.split(/(?:^|[;,&])-{0,2}[A-Za-z][a-z_.-]*=(?=[^=])/);
    return values.filter((each) => !isLocation(each) && looksRandom(each));
  });
}

function isRandomInUrl(step: string): boolean {
  const isLongWord = /^[A-Za-z\d]{10,}$/.test(step) && /[A-Za-z]/.test(step);
  return looksRandom(step) || (isLongWord && !isPlainText(step));
}

/** Whether it names other variables, and adds no secret to them: `postgres://app:${DB_PASS}@db/shop`. */
export function onlyRefers(name: string, value: string): boolean {
  const rest = withoutReferences(value);
  const added = rest.replaceAll("${}", "");
  if (rest === value || added.includes("$") || isSecret({ name, value })) return false;
  return !soundsSecret(name) || isLocation(rest) || /^(?:Bearer|Basic|token)?\W*$/.test(added);
}
