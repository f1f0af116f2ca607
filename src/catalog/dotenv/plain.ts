const named = (words: string): RegExp => new RegExp(`(^|_)(${words})(_|$)`, "i");

const SECRET_NAME =
  /(PASS(WORD|WD|PHRASE|CODE)?|PWD?|SECRET|TOKEN|KEY|PIN|OTP|SALT|SEED|CODE|CVV|CREDENTIALS?)S?_?\d*$/i;

/** A host's name made of words. One with a random label may be all that guards a webhook. */
const HOST = String.raw`(127\.0\.0\.1|[a-z][a-z0-9]?[a-z]{0,13}([.-][a-z]{1,14}\d?){0,5})`;

/** A name and a value that together leave no doubt. */
const SETTINGS: readonly (readonly [name: RegExp, value: RegExp])[] = [
  [/./, /^(true|false|yes|no|on|off|[01]|null|none)$/i],
  [/./, /^(development|production|staging|localhost|127\.0\.0\.1|0\.0\.0\.0|utf-?8)$/i],
  // With no login, query or path to speak of.
  [/./, new RegExp(String.raw`^[a-z+]{2,14}://${HOST}(:\d{1,5})?(/(api|v\d|\d\d?))*/?$`)],
  [/(^|_|PG)(HOST|HOSTNAME|DOMAIN)$/i, new RegExp(`^${HOST}$`)],
  [
    /^((APP|PROJECT|SERVICE|SITE|DB|DATABASE)_NAME|(DB_|MYSQL_|PG)DATABASE|POSTGRES_DB)$/i,
    /^[A-Z]?[a-z]{1,14}([ _-][A-Z]?[a-z]{1,14}){0,2}$/,
  ],
  [/(^|_|PG)USER(NAME)?$/i, /^(postgres|root|admin|mysql|app|user|default|apikey)$/],
  [/(^|_|PG)PORT$/i, /^\d{1,5}$/],
  [
    named(
      "TIMEOUT|TTL|INTERVAL|DELAY|MAX|MIN|LIMIT|SIZE|COUNT|RETRIES|ROUNDS|WORKERS|THREADS|CONCURRENCY|POOL|RATE|LEVEL|VERSION|MS|SECONDS|MINUTES|HOURS|DAYS|EXPIRES|EXPIRY",
    ),
    /^v?\d{1,9}(\.\d{1,3}){0,2}(ms|[smhd]|[kmg]b?)?$/i,
  ],
  [
    named("ENV|ENVIRONMENT|STAGE|MODE"),
    /^(dev|prod|test|testing|local|qa|ci|preview|sandbox|live|debug|release)$/i,
  ],
  [
    named("LOG|LOGLEVEL|LOGGING"),
    /^(trace|debug|verbose|info|notice|warn|warning|error|fatal|silent|json|text|pretty)$/i,
  ],
  [
    named("DRIVER|CONNECTION|DIALECT|ADAPTER"),
    /^(mysql|pgsql|postgres(ql)?|sqlite3?|redis|file|database|sync|smtp|log|s3)$/i,
  ],
  [named("REGION"), /^[a-z]{2,12}(-[a-z]+)+-?\d$/],
  [named("TZ|TIMEZONE"), /^(UTC|[A-Z][a-z]+\/[A-Z][A-Za-z_]+)$/],
  [named("LANG|LANGUAGE|LOCALE"), /^[a-z]{2}([_-][A-Z]{2})?(\.UTF-8)?$/],
];

export function isNamedLikeSecret(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** A setting such as PORT=3000, whose masking would shred output. When in doubt, it is a secret. */
export function isPlainSetting(name: string, value: string): boolean {
  return (
    !isNamedLikeSecret(name) && SETTINGS.some(([names, values]) => names.test(name) && values.test(value))
  );
}
