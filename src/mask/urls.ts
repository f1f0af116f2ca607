// The fields of the URLs in a text. They are read by hand, since real passwords break the rules of URLs
// with a bare `@`, `/` or `#`.
import { isHarmless } from "./classifier.js";
import { type Field, unexplained } from "./fields.js";
import { isNamedLikeSecret } from "./names.js";
import { fieldsOfPairs } from "./pairs.js";
import { isCommonRoute } from "./shapes.js";
import { isPlainText, looksRandom } from "./words.js";

const SCHEME = /(?<=^|[\s,;|="'[(>])(?:jdbc:(?:[a-z\d]{1,12}:)?)?[a-z][a-z\d+.-]{0,30}:\/\//gi;
/** A host that could hardly be part of a login, and the end of the authority. */
const SURE_HOST = String.raw`(?:localhost|[\w.-]{1,255}\.[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3})(?::\d{1,5})?(?:[/?#;,\s"']|$)`;
const NO_LOGIN = new RegExp(
  String.raw`^(?:${SURE_HOST}|[\w-]+(?::\d+\s|(?::\d+)?(?:;|/[\w.-]*[?;])[\w ]+=))`,
);
const LOGIN_BEFORE_SURE_HOST = new RegExp(`^[^/?#]*(?=@${SURE_HOST})`);
const HOSTS_AND_PATH = /^([\w.:[\]-]*(?:,[\w.:-]{1,255}(?![\w.:=-]))*)(\/[^?#;,|\s"'<]*)?(.*)$/s;

/** Undefined if the text holds no URL. The text before, between and after URLs is read as pairs. */
export function urlFields(text: string): Field[] | undefined {
  if (!text.includes("://")) return undefined;
  const schemes = [...text.matchAll(SCHEME)].filter(([scheme]) => isPlainText(scheme));
  if (schemes.length === 0) return undefined;
  const fields = schemes.flatMap(({ 0: scheme, index }, at) =>
    addressFields(scheme, text.slice(index + scheme.length, schemes[at + 1]?.index)),
  );
  return [...fieldsOfPairs(text.slice(0, schemes[0]?.index)), ...fields];
}

function addressFields(scheme: string, address: string): Field[] {
  const login = loginOf(address);
  const [, user = login ?? "", password = ""] = /^([^:]*):(.*)$/.exec(login ?? "") ?? [];
  const [, hosts = "", path = "", rest = ""] =
    HOSTS_AND_PATH.exec(login === undefined ? address : address.slice(login.length + 1)) ?? [];
  const parameters = fieldsOfPairs(rest.replace(/^[?#;,|"']/, ""));
  const passwords = [password, ...otherPasswordReadings(address, password)];
  const credentials = passwords.map((value) => ({ key: "", name: "password", value, user }));
  const isGuarded =
    password !== "" ||
    looksRandom(user) ||
    parameters.some(({ key, value }) => isNamedLikeSecret(key) || looksRandom(value));
  // Only a web address lets in whoever knows it.
  const isSecretElsewhere = isGuarded || !/^(?:http|ws)/i.test(scheme);
  const place = [...hostFields(hosts, password !== ""), ...pathFields(path, isSecretElsewhere)];
  return [
    ...credentials,
    // With no password, a token may stand in place of the user.
    { key: "", name: looksRandom(user) && !password ? "token" : "user", value: user },
    ...place.map((field) => ({ ...field, isIncidental: password !== "" })),
    ...parameters,
  ].flatMap(withDecoded);
}

function loginOf(address: string): string | undefined {
  if (NO_LOGIN.test(address)) return undefined;
  // Only a password may hold a space.
  const [word = ""] = /^[^\s:@/]*:[^\n@/]*@\S*|^\S*/.exec(address) ?? [];
  const [sure] = LOGIN_BEFORE_SURE_HOST.exec(word) ?? [];
  if (sure !== undefined) return sure;
  const [authority = ""] = /^[^/?#]*/.exec(word) ?? [];
  const end = (authority.includes(":") ? word : authority).lastIndexOf("@");
  return end === -1 ? undefined : word.slice(0, end);
}

/** Where a password holds `@`, `/` or a space, it is anyone's guess which `@` ends it. */
function otherPasswordReadings(address: string, password: string): string[] {
  if (NO_LOGIN.test(address)) return [];
  const [, shortest] = /^([^/?#]{4,})@[\w-]+(?::\d+)?[/?#]/.exec(password) ?? [];
  const [, longest = ""] = /^[^\s:@/]*:(.*[^/\n])@/.exec(address) ?? [];
  const endsInParameter = /[?&; ][a-z_-]{2,40}[= ][\w.+-]*$/.test(longest.slice(-128));
  return [shortest ?? "", longest.length > password.length && !endsInParameter ? longest : ""];
}

/** A host is no secret where a password guards it. Elsewhere a random label may be the only guard. */
function hostFields(hosts: string, hasPassword: boolean): Field[] {
  return hosts
    .split(",")
    .filter((host, at) => !(hasPassword && at === 0 && host.includes(".")) && !isHarmless("host", host))
    .flatMap((host) => {
      const labels = host.split(/[.:]/).filter((label) => !isPlainText(label));
      return (labels.length > 0 ? labels : [host]).map((value) => ({ key: "", name: "host", value }));
    });
}

/** Plain words are readable if the secret is seen to be elsewhere. If not, they may be it, as in a webhook. */
function pathFields(path: string, isSecretElsewhere: boolean): Field[] {
  if (isCommonRoute(path)) return [];
  const segments = path.split("/").filter(Boolean);
  const isOdd = (segment: string): boolean => !/^[\w.@~-]*$/.test(segment) || !isPlainText(segment);
  const first = isSecretElsewhere || segments.some(looksRandom) ? segments.findIndex(isOdd) : 0;
  if (first === -1) return [];
  return [segments.slice(first).join("/"), ...segments.filter(isOdd)].map(unexplained);
}

function withDecoded(field: Field): Field[] {
  const value = percentDecoded(field.value);
  if (value === field.value) return [field];
  return isHarmless(field.name ?? field.key, value) ? [] : [field, { ...field, value }];
}

export function percentDecoded(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}
