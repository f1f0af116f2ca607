// Says whether a name and value are a harmless setting. It lists what is harmless, never what is secret,
// so a case that nobody thought of is a secret.
import { isNamedLikeSecret, mentionsSecret, wordsOfName } from "./names.js";
import {
  anyOf,
  isDate,
  isDomain,
  isEmail,
  isFileName,
  isHost,
  isLabel,
  isPath,
  isPlainQuantity,
  isPlainUrl,
  isPort,
  isQualifiedLabel,
  isQuantity,
  isRootedPath,
  isSmallNumber,
  isSwitch,
  isTitle,
  isVersion,
  listOf,
  matching,
  plain,
  type Shape,
} from "./shapes.js";
import { isPlainText } from "./words.js";

interface Setting {
  /** The last word or two of its name, with spaces between alternatives. `max_*` is any name with that word. */
  names: string;
  shape: Shape;
  /** What still passes where the name mentions a secret: PASSWORD_FILE is a path, but PASSWORD_DB a password. */
  besideSecret?: Shape;
}

/** Long enough for a PATH, and it bounds the work of every pattern. */
const LONGEST_SETTING = 4096;
/** It names another variable, and holds nothing itself. */
const REFERENCE = /^\$\{[A-Z][A-Z_]{0,63}\d?\}$/;

/** Bundlers put these into the page that every visitor gets. */
const FOR_BROWSERS = /^(?:VITE|REACT_APP|VUE_APP|GATSBY|(?:NEXT_|NUXT_|EXPO_)?PUBLIC)_/;

const isUrl: Shape = (value) => isPlainUrl(value, isHarmless);
const isPlace = anyOf(isUrl, listOf(anyOf(isUrl, isDomain)));
const isAlgorithm = matching(/^(?:[HREP]S\d{3}|EdDSA|rsa|ecdsa|ed25519|sha-?\d{1,3}|bcrypt|argon2(?:id)?)$/i);
const isRegion = matching(
  /^(?:[a-z]{2}(?:-gov)?|[a-z]{0,5}america|europe|asia|australia|africa)-(?:north|south|east|west|central){1,2}-?\d{1,2}(?:-?[a-f])?$/,
);
const isMailbox: Shape = (value) => {
  const [, person, address = value] = /^"?([^<"]{1,64})"? <(.*)>$/.exec(value) ?? [];
  return isEmail(address) && (person === undefined || isTitle(person));
};

/** An id or a site's address is published whatever it looks like. A login or a query may still be a mistake. */
const isForBrowsers = (lastWord: string | undefined, value: string): boolean =>
  (isPlainText(value) && !/:.*@|\?/.test(value)) ||
  (lastWord === "id" && /^[A-Z]{1,3}-[A-Z\d-]{6,12}$/.test(value)) ||
  (lastWord === "url" && /^https:\/\/[a-z\d.-]{1,120}\/?$/.test(value));

/** These say what they are, so any name will do that does not mention a secret. */
const isSelfEvident = anyOf(
  isSwitch,
  listOf(isUrl),
  matching(/^(?:development|production|staging|localhost|127\.0\.0\.1|0\.0\.0\.0|utf-?8)$/i),
);

const SETTINGS: readonly Setting[] = [
  {
    names: "enabled disabled required secure enable_* disable_* require_* use_* skip_* allow_*",
    shape: isSwitch,
    besideSecret: isSwitch,
  },
  {
    names: `timeout ttl interval delay duration lifetime age expiry expiration expire expires expires_in ms
      seconds secs minutes hours days limit size length bits bytes count retries attempts rounds iterations cost
      workers threads connections concurrency replicas pool rate ratio percent threshold temperature level
      memory max min max_* min_* timeout_* uid gid shlvl lines columns`,
    shape: isQuantity,
    besideSecret: isPlainQuantity,
  },
  { names: "port ports pgport", shape: listOf(isPort) },
  { names: "db database index priority weight", shape: isSmallNumber },
  { names: "version release tag", shape: anyOf(isVersion, isLabel), besideSecret: matching(/^v?\d\d?$/) },
  { names: "at date expiry expiration expires", shape: isDate, besideSecret: isDate },
  {
    names: `host hosts hostname pghost domain domains server servers brokers nodes addr address ip ips bind
      listen endpoint origin origins proxy registry site data_source endpoint_suffix issuer audience`,
    shape: anyOf(isHost, listOf(anyOf(isHost, isUrl)), isRootedPath, matching(/^\*$/)),
    besideSecret: isPlace,
  },
  { names: "url urls uri uris", shape: anyOf(isPlace, isRootedPath), besideSecret: isPlace },
  {
    names: `path paths file files filename dir directory folder root home bin sock socket shell prefix cert ca
      config log gopath pythonpath manpath classpath tmpdir tmp temp dirs kubeconfig virtual_env
      application_credentials`,
    shape: listOf(anyOf(isRootedPath, isFileName), /:(?!\\)/),
    besideSecret: anyOf(isRootedPath, isFileName),
  },
  { names: "path file dir directory folder", shape: isPath },
  {
    names:
      "email emails mail from to sender reply_to recipient recipients owner contact address user username",
    shape: listOf(isMailbox),
  },
  { names: "region zone location", shape: isLabel, besideSecret: isRegion },
  { names: "alg algorithm", shape: isLabel, besideSecret: isAlgorithm },
  {
    names: "type",
    shape: isLabel,
    besideSecret: anyOf(isAlgorithm, matching(/^(?:bearer|basic|jwt|access|refresh|service|batch)$/i)),
  },
  { names: "header header_name", shape: isLabel, besideSecret: plain(/^(?:[Xx]-[\w-]+|Authorization)$/) },
  { names: "prefix", shape: isQualifiedLabel, besideSecret: plain(/^[a-z]{1,12}[:_]$/) },
  {
    // What a thing is called.
    names: `user username user_name user_id uid pguser logname owner role group group_id org organization team
      db database dbname pgdatabase catalog schema keyspace table collection index replica_set auth_source
      bucket container queue topic exchange channel vhost namespace cluster context realm project project_id
      workspace module command app service profile
      account_name class_name cookie_name`,
    shape: isLabel,
  },
  {
    // A choice among a program's options.
    names: `env environment stage mode sslmode pgsslmode level loglevel log format output kind driver connection
      dialect adapter engine backend provider mailer store storage disk strategy method mechanism protocol
      scheme encryption ssl tls encoding charset collation compression policy tier theme currency country
      lang language languages locale locales lc_* arch flags
      exporter order sort direction features profiles_active term colorterm term_program editor visual pager browser`,
    shape: listOf(isLabel),
  },
  {
    names: "scope scopes",
    shape: anyOf(listOf(isQualifiedLabel), listOf(matching(/^(?:openid|profile|email)$/), / /)),
  },
  {
    names: `title app_name application_name appname project_name service_name site_name company_name brand_name
      from_name sender_name author_name committer_name display_name db_name database_name schema_name
      table_name index_name bucket_name container_name queue_name topic_name cluster_name host_name
      domain_name server_name file_name model_name stack_name image_name group_name role_name`,
    shape: anyOf(isLabel, isTitle),
  },
  { names: "project project_id", shape: (value) => isLabel(value.replace(/-[\da-f]{5,8}$/, "")) },
  {
    names: "repo repository branch ref_name image model tz timezone time_zone platform target debug type",
    shape: listOf(isQualifiedLabel),
  },
  { names: "arn", shape: (value) => plain(/^arn:[\w:/.*-]+$/)(value.replace(/:\d{12}:/, "::")) },
  { names: "cron schedule", shape: matching(/^(?=.*\*)(?:[\d*/,-]{1,12} ){4,5}[\d*/,-]{1,12}$/) },
  { names: "color colour", shape: anyOf(isLabel, matching(/^#(?:[\da-f]{3}){1,2}$/i)) },
  {
    names: "limit rate",
    shape: matching(/^\d{1,6} ?(?:\/|per) ?(?:[smhd]|sec|second|min|minute|hour|day)$/),
  },
  { names: "display", shape: matching(/^:\d\d?(?:\.\d)?$/) },
];

let settingsByName: Map<string, Setting[]> | undefined;

/** Indexed at the first call, which most deliveries never make. */
function settingsNamed(name: string): Setting[] {
  if (!settingsByName) {
    settingsByName = new Map();
    for (const setting of SETTINGS)
      for (const each of setting.names.split(/\s+/))
        settingsByName.set(each, [...(settingsByName.get(each) ?? []), setting]);
  }
  return settingsByName.get(name) ?? [];
}

function settingsEndingIn(words: readonly string[]): Setting[] {
  return [words.at(-1) ?? "", words.slice(-2).join("_")].flatMap(settingsNamed);
}

/** Whether some value could be harmless under this name, as under `host` or `project_id`. */
export function isNamedLikeSetting(name: string): boolean {
  return !mentionsSecret(name) && settingsEndingIn(wordsOfName(name)).length > 0;
}

/** Whether the value may be shown: its name is that of a setting, and it has that setting's shape. */
export function isHarmless(name: string, value: string): boolean {
  if (value === "" || REFERENCE.test(value)) return true;
  if (value.length > LONGEST_SETTING) return false;
  // Two names that only sound like secrets: the shell's working directory, and a model's budget.
  if (/^(?:OLD)?PWD$/.test(name)) return isRootedPath(value);
  if (/max\w{0,12}tokens$/i.test(name)) return isQuantity(value);

  const words = wordsOfName(name);
  const settings = settingsEndingIn(words);
  const byAnyWord = words.flatMap((word) => settingsNamed(`${word}_*`));
  if (isNamedLikeSecret(name))
    // MAX_PIN=123 is a PIN, but REQUIRE_API_KEY=false is a switch.
    return (
      settings.some(({ besideSecret }) => besideSecret?.(value)) || (byAnyWord.length > 0 && isSwitch(value))
    );
  settings.push(...byAnyWord);
  if (mentionsSecret(name)) return settings.some(({ besideSecret }) => besideSecret?.(value));
  if (FOR_BROWSERS.test(name) && isForBrowsers(words.at(-1), value)) return true;
  return isSelfEvident(value) || settings.some(({ shape }) => shape(value));
}
