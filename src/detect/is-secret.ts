// The first question, for a value with a name in a dotenv file, a credential file, the environment or the store.
import { type Field, jsonFields } from "./fields.js";
import { findSecrets, isLocation } from "./find.js";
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

/** Each says "secret" or "not", or leaves it to the next. */
const RULES: readonly ((field: Field) => boolean | undefined)[] = [
  function holdsNothing({ value }) {
    return value === "" || SWITCH.test(value) ? false : undefined;
  },
  function hasSecretField({ name, value }) {
    const fields = [...(jsonFields(value) ?? []), ...defaultsIn(value)];
    if (fields.some(isSecret)) return true;
    return /^[[{]/.test(value) && fields.length > 0 && !soundsSecret(name) ? false : undefined;
  },
  function isForBrowsers({ name, value }) {
    const isMeant = BROWSER_KEY.test(value) || /_ANON_KEY$/.test(name);
    return isMeant && BUNDLED.test(name) && kindOfName(name) === "public" ? false : undefined;
  },
  function givesItselfAway({ value }) {
    return findSecrets(withoutReferences(value), "value").length > 0 || undefined;
  },
  function comesFromElsewhere({ value }) {
    return isReference(value) ? false : undefined;
  },
  function isNamedAsOne({ name, value, parent }) {
    const kind = kindOfName(name);
    if (kind === "password") return true;
    if (isLocation(value) || (kind !== "key" && QUANTITY.test(value))) return undefined;
    return (
      soundsSecret(name) ||
      (parent !== undefined && (kind === "other" || name === "db")) ||
      undefined
    );
  },
  function isPublished({ name, value }) {
    const isRevision =
      /(?:version|tag|image|release|rev|revision|ref)$/i.test(name) && REVISION.test(value);
    return isRevision || (kindOfName(name) === "public" && !/^\w+:\w+$/.test(value))
      ? false
      : undefined;
  },
  function isLogin({ name, value }) {
    return (
      (/(?:login|users?|username)$/i.test(name) &&
        /^[\w.@-]+:\S{4}/.test(value) &&
        !/^\d+:\d+$/.test(value)) ||
      undefined
    );
  },
  /** Whoever knows a webhook's address can use it. */
  function isWebhook({ name, value }) {
    if (!/hook|dsn/i.test(name) || !/^https:\/\/(?!localhost|127\.)/.test(value)) return undefined;
    const hasOwnPath = /[^/]\/[^/]/.test(value) && !/\/(?:web)?hooks?(?:\/\w+)?\/?$/.test(value);
    return hasOwnPath || looksRandom(value) || undefined;
  },
  function wasChosenAsOne({ name, value }) {
    if (kindOfName(name) === "setting") return undefined;
    if (isPassphrase(value)) return true;
    const isOneWord = name !== "" && !/[/:=,]/.test(value);
    const isTyped = isDressedUp(value) && /^[A-Z][a-z]|[!#^]/.test(value);
    // Base64 for URLs has these marks, and both cases between them.
    const run = /^(?=.*[a-z][A-Z])[\w-]{16,}$/.test(value) ? value.replace(/[_-]/g, "") : value;
    const mayBeDrawn = /^[A-Za-z\d]+$/.test(run) && !isPlainText(run) && looksRandom(run, true);
    return (isOneWord && (isTyped || mayBeDrawn)) || undefined;
  },
];

export function isSecret(field: Field): boolean {
  const trimmed = { ...field, value: field.value.trim() };
  for (const rule of RULES) {
    const answer = rule(trimmed);
    if (answer !== undefined) return answer;
  }
  return randomWordsIn(trimmed.value).length > 0;
}

/** What looks random in a value, other than in a host, a path or a public key. */
export function randomWordsIn(value: string): string[] {
  const text = value.replace(PUBLIC_TEXT, "host");
  return text.split(/\s+|(?<![A-Za-z\d])["']|["'](?![A-Za-z\d])/).flatMap((word) => {
    const [, address] = /:\/\/[^/?#;]*(.*)/.exec(word) ?? [];
    if (address !== undefined)
      return address
        .split(/[/?&=;,]/)
        .filter(
          (step) =>
            looksRandom(step) ||
            (step.length >= 10 &&
              /^[A-Za-z\d]+$/.test(step) &&
              /[A-Za-z]/.test(step) &&
              !isPlainText(step)),
        );
    const values = word.split(/(?:^|[;,&])-{0,2}[A-Za-z][a-z_.-]*=(?=[^=])/);
    return values.filter((each) => !isLocation(each) && looksRandom(each));
  });
}

/** Whether it names other variables, and adds no secret to them: `postgres://app:${DB_PASS}@db/shop`. */
export function onlyRefers(name: string, value: string): boolean {
  const rest = withoutReferences(value);
  const added = rest.replaceAll("${}", "");
  if (rest === value || added.includes("$") || isSecret({ name, value })) return false;
  return !soundsSecret(name) || isLocation(rest) || /^(?:Bearer|Basic|token)?\W*$/.test(added);
}
