// What is known not to work once a value is bound. A row applies if all of its patterns match.
import { type Objection, usageError } from "../model/errors.js";

interface Candidate {
  /** The variable. */
  name: string;
  /** As `kindOfValue` gives it. */
  kind: string;
  /** As a catalog spells them. */
  hosts: readonly string[];
}

interface Pitfall {
  name?: RegExp;
  kind?: RegExp;
  /** One of the hosts. */
  host?: RegExp;
  says: string;
}

const HTTPS = /^(?!\w+:\/\/)/;
const POSTGRES = /^postgres:/;
const NEEDED = "the program needs the value itself, to sign, verify or decrypt";

/** No client can work with these. */
const NEVER_WORKS: Pitfall[] = [
  { kind: / whsec_$/, says: NEEDED },
  { kind: /^private key$/, host: /^(?!ssh:)/, says: NEEDED },
  {
    kind: /^$/,
    name: /(?:^|_)(?:SESSION|COOKIE|JWT|CSRF|HMAC|SIGNING|WEBHOOK|ENCRYPTION|NEXTAUTH)_(?:SECRET|KEY)$|_(?:SALT|PEPPER)$/i,
    says: NEEDED,
  },
  {
    kind: /^$/,
    name: /^(?:(?:DJANGO|FLASK)_SECRET_KEY|SECRET_KEY_BASE|RAILS_MASTER_KEY|AUTH_SECRET)$/,
    says: NEEDED,
  },
  {
    kind: /^document$/,
    says: "the program has to read the value, which is JSON or has several lines",
  },
  { kind: /^URL https?$/, says: "it is a URL, and only a token in a header gets its value" },
  {
    kind: /^URL (?!https?$|postgres$)/,
    says: "warden has proxies only for HTTPS, PostgreSQL and SSH",
  },
  {
    kind: /^Telegram /,
    says: "Telegram takes the token in the URL, and only a header gets the value",
  },
  {
    kind: /^PyPI pypi-AgENdGVzdC5/,
    host: /^(?:upload\.)?pypi\.org$/,
    says: "a TestPyPI token is for test.pypi.org",
  },
  {
    kind: /^PyPI pypi-AgEIcHlwaS5/,
    host: /^test\.pypi\.org$/,
    says: "a PyPI token is for upload.pypi.org",
  },
];

/** These depend on the client. */
const MAY_FAIL: Pitfall[] = [
  {
    kind: /^Slack /,
    says: "Bolt for JavaScript sends the token in a form, where it stays a placeholder",
  },
  {
    kind: /^Stripe /,
    says: "Stripe's libraries for Python, Ruby and PHP have their own roots: set their CA bundle path to $SSL_CERT_FILE",
  },
  {
    kind: /^(?:GitHub|GitLab|DigitalOcean|Fly\.io|Pulumi|Doppler) /,
    says: "on macOS, gh and other programs built with Go before 1.27 will not trust warden's certificate",
  },
  {
    kind: /^(?:Google AIza|Mapbox|Facebook)/,
    says: "many clients send this key in the URL, where it stays a placeholder",
  },
  {
    kind: /^JSON web /,
    says: "a client that reads the token's claims finds none in the placeholder",
  },
  {
    name: /CLIENT_SECRET|REFRESH_TOKEN/i,
    host: HTTPS,
    says: "OAuth clients mostly send this in a form, where it stays a placeholder",
  },
  {
    name: /^(?:SECRET_KEY|APP_KEY|APP_SECRET)$/,
    kind: /^$/,
    says: "if the program signs or encrypts with it, it would do so with the placeholder",
  },
  { name: /SMTP|MAIL_PASS/i, says: "a login by SMTP does not go through the proxy" },
  {
    name: /secret.?access.?key|aws.?secret/i,
    says: "presigned URLs, SigV4a and uploads with a signature for each chunk will fail",
  },
  {
    host: /^postgres:.*\.rds\.amazonaws\.com/,
    says: "RDS has a private CA: its bundle must be named in `sslrootcert` or PGSSLROOTCERT",
  },
  {
    host: /^postgres:.*\.neon\.tech/,
    says: "Neon's serverless driver speaks HTTP, and cannot use a bound URL",
  },
  {
    name: /^(?!PG[A-Z]+$)/,
    kind: /^(?!URL)/,
    host: POSTGRES,
    says: "only a client that goes by PGHOST and PGPORT finds the proxy: for others, bind a whole URL",
  },
  {
    host: /^\*\.(?:supabase\.co|teamwork\.com|amazonaws\.com|vercel\.app|herokuapp\.com|workers\.dev|myshopify\.com)$/,
    says: "anyone can get a name under that wildcard: name your own host instead",
  },
];

function applying(pitfalls: readonly Pitfall[], { name, kind, hosts }: Candidate): string[] {
  const applies = (row: Pitfall): boolean =>
    row.name?.test(name) !== false &&
    row.kind?.test(kind) !== false &&
    (!row.host || hosts.some((host) => row.host?.test(host)));
  return pitfalls.filter(applies).map(({ says }) => says);
}

export function objectToCandidate(candidate: Candidate): Objection {
  const [cause] = applying(NEVER_WORKS, candidate);
  if (cause === undefined) return undefined;
  const hint =
    "nothing was changed; to bind it anyway, write `hosts` in the catalog and run `warden policy apply`";
  return usageError(`${candidate.name} would not work bound: ${cause}`, hint);
}

export const caveatsFor = (candidate: Candidate): string[] => applying(MAY_FAIL, candidate);
