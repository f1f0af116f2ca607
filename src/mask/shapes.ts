// The shapes that settings have. Each is narrow enough that a generated secret does not fit it.
import { isPlainText } from "./words.js";

export type Shape = (value: string) => boolean;

export const matching =
  (pattern: RegExp): Shape =>
  (value) =>
    pattern.test(value);

/** The pattern says which punctuation may stand between plain words. */
export const plain =
  (pattern: RegExp): Shape =>
  (value) =>
    pattern.test(value) && isPlainText(value);

export const anyOf =
  (...shapes: Shape[]): Shape =>
  (value) =>
    shapes.some((shape) => shape(value));

export const listOf =
  (shape: Shape, separator = /, ?/): Shape =>
  (value) =>
    value.split(separator).every(shape);

export const isSwitch = matching(/^(?:true|false|yes|no|on|off|enabled|disabled|[01]|null|none)$/i);
export const isSmallNumber = matching(/^\d{1,2}$/);
export const isPort = matching(/^\d{2,5}$/);
/** With a unit, or too round or too small to be a PIN. */
export const isPlainQuantity = matching(
  /^(?:-?\d{1,3}(?:\.\d{1,4})?|\d{1,3}0{2,6}|\d{1,6} ?(?:ms|[smhdwy%]|[kmgt]i?b?|(?:sec|second|min|minute|hour|day)s?))$/i,
);
export const isQuantity = anyOf(isPlainQuantity, matching(/^-?\d{1,9}$/));
export const isVersion = plain(/^[v^~]?\d{1,4}(?:[.-]\d{1,4}){0,3}(?:[-+.][a-z\d]{1,12}){0,2}$/);
export const isDate = matching(
  /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?$|^1\d{9}(?:\d{3})?$/,
);
export const isEmail = plain(/^[\w.+-]{1,64}@[a-z\d.-]{1,120}\.[a-z]{2,12}$/i);

/** Words that fill out the names of resources, and that no passphrase is made of. */
const FILLER = /^(?:prod|production|development|staging|test|local|service|data|east|west|central)$/i;
/** A passphrase usually has more. */
const MOST_WORDS = 3;

function hasFewWords(value: string): boolean {
  const words = value.match(/[A-Za-z][a-z]{3,}|[A-Z]{4,}/g) ?? [];
  return /[a-z]/i.test(value) && words.filter((word) => !FILLER.test(word)).length <= MOST_WORDS;
}

/** `example/shop:1.4`, `read:org`. Not for the name of a user, which `:` or `/` may join to a password. */
export const isQualifiedLabel: Shape = (value) =>
  plain(/^[#@]?[\w.:/*-]{1,64}$/)(value) && hasFewWords(value);
/** `shop`, `orders-prod`, `#deploys`. */
export const isLabel: Shape = (value) => !/[:/]/.test(value) && isQualifiedLabel(value);
export const isTitle: Shape = (value) =>
  plain(/^[\w.&,'-]+(?: [\w.&,'-]+){0,2}$/)(value) && hasFewWords(value);

const isAddress = matching(/^(?:localhost|\d{1,3}(?:\.\d{1,3}){3}(?:\/\d\d?)?|\[?::1?\]?)(?:[:,]\d{2,5})?$/);
/** A host with a random label may be all that guards a webhook. */
export const isDomain = anyOf(isAddress, plain(/^(?:tcp:)?[a-z\d*.-]{0,120}\.[a-z]{2,12}(?:[:,]\d{2,5})?$/));
export const isHost = anyOf(
  isDomain,
  (value) =>
    /^(?:[a-z][\w-]*)?(?::\d{2,5})?$/i.test(value) && (value.startsWith(":") || isQualifiedLabel(value)),
);

export const isRootedPath = plain(/^(?:~?\/|\.\.?\/|\.\.?$|[A-Z]:\\)[\w./\\@*-]*$/);
export const isFileName = plain(/^[\w./-]*\.[a-z][a-z\d]{0,6}$/);
export const isPath = anyOf(isRootedPath, isFileName, isQualifiedLabel);

/** Whoever knows a web address may be let in by it, so its path has to be one that many sites have. */
const COMMON_ROUTE =
  /^(?:|v?\d{1,2}(?:\.\d)?|o|api|app|admin|assets|auth|authorize|callback|cdn|certs|dashboard|docs|github|google|graphql|health|healthz|images|index\.html|jwks(?:\.json)?|login|logout|logs|media|metadata|metrics|oauth2?|oidc|openid-configuration|public|rest|robot|rpc|sign-?(?:in|up)|simple|static|status|token|traces|uploads|userinfo|\.well-known|ws|x509)$/;
const URL_WITHOUT_PASSWORD =
  /^(?:jdbc:)?([a-z][a-z\d+]{0,23}):\/\/(?:([\w.-]+)@)?([^/?#@]*)([^?#@]*)(?:\?([^#]*))?$/;

export const isCommonRoute = listOf(
  (segment) => COMMON_ROUTE.test(segment) || isEmail(segment.replace("%40", "@")),
  /\//,
);

export function isPlainUrl(
  value: string,
  isPlainParameter: (name: string, value: string) => boolean,
): boolean {
  if (value.startsWith("file:.")) return isRootedPath(value.slice("file:".length));
  const [, scheme, user, hosts = "", path = "", query] = URL_WITHOUT_PASSWORD.exec(value) ?? [];
  if (!scheme || !isPlainText(scheme) || (hosts !== "" && !listOf(isHost)(hosts))) return false;
  const isPlainPlace = /^(?:http|ws)/.test(scheme)
    ? user === undefined && isCommonRoute(path)
    : (user === undefined || isLabel(user)) && (path === "" || isRootedPath(path));
  const parameters = query?.split("&").map((parameter) => /^([\w.-]+)=(.+)$/.exec(parameter)) ?? [];
  return isPlainPlace && parameters.every((pair) => pair && isPlainParameter(pair[1] ?? "", pair[2] ?? ""));
}
