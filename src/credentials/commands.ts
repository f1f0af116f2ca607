// Commands whose job is to print secrets. To add one, add its words under its programs.
//
// Each word is a regular expression that must match a whole argument, in any place; `--name=value` is two
// arguments. A word that starts with `!` must match none, one that starts with `^` the first, and one that
// ends in `$` the last.
type Commands = Readonly<Record<string, readonly string[]>>;

/** Stands for any program that the hook does not imitate, as it does `grep` and `echo`. */
export const OTHER_PROGRAM = "*";
const ALWAYS = ["!--version|-h"];
const NOT_TO_FILE = "!-o|--output|--out-?file|-out";
const NOT_TO_CLIPBOARD = "!-c|--clip(board)?";
const DECRYPT = `-[a-z]*d|--decrypt ${NOT_TO_FILE}`;
/** A name that says where or what a thing is. */
const SETTING =
  "(?!.*(secret|token|key|pass))(\\w+[_-])?(region|zone|name|id|arn|host|hostname|endpoint|address|ip|port|bucket|domain|version)s?";

/** Most vendors choose the same words. */
const USUAL: Commands = {
  [OTHER_PROGRAM]: [
    "^auth (print-|show-)?(access-|api-)?token !login|--token|revoke|list|ls|set",
    "^(access-|api-)?tokens?|api-?keys? create|generate",
    `^secrets? get|read|reveal ${NOT_TO_FILE}`,
    "-?-show-(secrets?|tokens?|passwords?|sensitive)",
  ],
};

const CLOUDS: Commands = {
  aws: [
    "secretsmanager (batch-)?get-secret-value",
    "ssm get-parameters?(-by-path|-history)? --with-decryption",
    "configure export-credentials",
    "configure get .*(secret_access_key|session_token)",
    "sts assume-role.*|get-(session|federation)-token",
    "get-(login-password|authorization-token|token|role-credentials)|create-access-key|generate-db-auth-token",
    "create-(key-pair|api-key|service-specific-credential)|--include-values?",
    "kms decrypt",
  ],
  "aws-vault": ["export", "exec -j|--json"],
  gcloud: [
    "print-(access|identity|refresh)-token|get-key-string",
    "secrets versions access !--out-file",
    "config config-helper",
    "kms decrypt -",
  ],
  az: [
    "account get-access-token",
    "keyvault secret show",
    "keys list|renew",
    "credential show|reset",
    "show-connection-string|create-for-rbac|list-keys|list-publishing-(credentials|profiles)|generate-sas",
    "acr login -t|--expose-token",
    "appsettings list",
  ],
  doctl: [
    "^databases? get|create|connection|reset !--format|db|firewalls|sql-mode|maintenance-window",
    "cfg|kubeconfig show",
    "registry docker-config",
  ],
  exo: ["sks kubeconfig", "api-key create", "dbaas --uri|reveal-password"],
  ibmcloud: ["iam oauth-tokens|(service-)?api-key-create !--file"],
  "linode-cli": ["keys(-create)? create|--label", "kubeconfig-view|token-create|\\w+-creds-view"],
  heroku: ["auth:token|authorizations:(create|info)|config|config:get|\\w+:credentials(:url)?"],
  "fly flyctl": ["auth token", "tokens create"],
  netlify: ["env:get", "env:list --plain|--json"],
  railway: ["variables !--set"],
  supabase: ["projects api-keys"],
  firebase: ["login:ci|functions:secrets:access"],
  "sf sfdx": ["(force:)?org:display|.*password:generate", "^org display|password"],
  "terraform tofu terragrunt": [`output -?-(raw|json) !${SETTING}`, "state pull", "show -?-json"],
  pulumi: ["config get .*([sS]ecret|[tT]oken|[pP]assword|[kK]ey)", "env open"],
};

const CLUSTERS: Commands = {
  "kubectl oc": [
    "config view --raw|--flatten",
    "get (.+,)?secrets?([,/].+)? (-o)?(ya?ml|json|(jsonpath|go-template|template|custom-columns).*)|--template !.*[{:]\\.(items\\S{0,4}\\.)?metadata[\\w.]*\\}?",
    "create token",
    "exec env|printenv$",
    "create secret (-o)?(ya?ml|json)",
    "view-secret",
    "whoami -t|--show-token",
  ],
  kubeadm: ["^init !phase", "token list", "kubeconfig user", "certs certificate-key"],
  "kind k3d": ["get kubeconfig"],
  microk8s: ["^config|add-node"],
  k8sec: ["list|dump !-f|--filename"],
  helm: ["get values|manifest|all"],
  argocd: ["generate-token|create-token|initial-password"],
  docker: ["swarm join-token|unlock-key|init"],
  podman: ["secret inspect --showsecret"],
  crane: ["auth get"],
  "consul nomad": ["acl bootstrap", "acl token create|read|self|info"],
  "elasticsearch-create-enrollment-token elasticsearch-reset-password": ALWAYS,
  "elasticsearch-keystore": ["show"],
};

const DEVELOPMENT: Commands = {
  gh: ["auth token", "auth status -t", "config get oauth_token", "auth git-credential get"],
  glab: ["auth status -t", "config get token"],
  git: ["credential fill", "credential-\\w+ get"],
  "npm pnpm yarn": ["get .*(_authToken|_auth|_password|npmAuthToken)", "token create"],
  conda: ["--unsafe-channels"],
  rails: ["credentials:(show|fetch)"],
  spark: ["^token token$"],
  larasail: ["(mysql)?pass"],
  oauth2c: ALWAYS,
};

const SECRET_STORES: Commands = {
  "bao vault": [
    "write \\S+/(issue|issuer/\\S+/issue)/\\S+|\\S+/(generate/exported|secret-id|decrypt/\\S+|datakey/plaintext/\\S+) !-?-wrap-ttl|certificate|serial_number",
    "operator init !-?-status",
  ],
  op: [`read|inject ${NOT_TO_FILE}`, `item|document get ${NOT_TO_FILE}`, "signin --raw"],
  bw: ["get password|item|notes|totp", "list items", "unlock"],
  bws: ["secret get|list"],
  "lpass rbw secrethub keyring safe chamber": [
    `show|get|read|code|export ${NOT_TO_CLIPBOARD} ${NOT_TO_FILE}`,
  ],
  "pass passage gopass": [
    `[^-].* ${NOT_TO_CLIPBOARD} !insert|append|edit|new|create|rm|mv|cp|ls|list|find|search|init|git|version|sync|mounts|recipients|config|setup|clone`,
  ],
  "keepassxc-cli": ["show -s|--show-protected|-t|--totp|[Pp]assword", "export"],
  doppler: [
    "secrets !--only-names|set|delete|upload",
    "configure get token",
    "configs tokens create",
  ],
  infisical: ["secrets|export !set|delete|folders"],
  dotenvx: ["get|keypair !run", "decrypt --stdout"],
};

const ENCRYPTION: Commands = {
  "ansible-vault": ["view", "decrypt -"],
  sops: ["-d|--decrypt|decrypt !-i|--in-place|--output"],
  "age rage": [DECRYPT],
  "gpg gpg2": [DECRYPT, `--export-secret-(sub)?keys? ${NOT_TO_FILE}`],
  "keybase sq": [`decrypt ${NOT_TO_FILE}`],
  "transcrypt yadm": ["^-d|--display|transcrypt -d|--display$"],
  "age-keygen rage-keygen": [`!-y ${NOT_TO_FILE}`],
  openssl: [`^genrsa|genpkey|ecparam genrsa|genpkey|-genkey ${NOT_TO_FILE}`],
  certtool: [`-p|--generate-privkey ${NOT_TO_FILE}`],
  wg: ["^genkey|genpsk|showconf", "show private-key|preshared-keys|dump"],
  "zerotier-idtool": ["generate$"],
  ykman: ["oath code"],
};

const SYSTEM: Commands = {
  security: ["find-(generic|internet)-password -\\w*[wg]", "dump-keychain -d"],
  "secret-tool": ["lookup|search"],
  "kwallet-query": ["-r|--read-password"],
  keyctl: ["read|pipe|print"],
  "systemd-creds": ["cat", "decrypt -$"],
  nmcli: ["wifi|w show-password|s"],
  xauth: ["n?list", "n?extract -"],
  "wifi-password rpi-otp-private-key secretsdump.py": ALWAYS,
  john: ["--show"],
};

const COMPOSE =
  "config|convert !-q|--quiet|--(services|volumes|profiles|images|networks|hash|no-interpolate)|-o|--output";
const MAKE = ["-[nqrRs]*p[nqrRs]*|--print-data-base"];

/** These print the dotenv files that they are given, or else the folder's. */
const DOTENV_FILES: Commands = {
  "docker podman nerdctl": [
    `compose ${COMPOSE}`,
    "compose run env|printenv$",
    "run --env-file env|printenv$",
    "exec env|printenv$",
    "inspect !-f|--format|image|network|volume|buildx|manifest|context|node|secret|machine|plugin",
    "inspect .*\\.Env\\b.*",
  ],
  "docker-compose": [COMPOSE, "run|exec env|printenv$"],
  dotenv: ["list|get|-p !run|--"],
  python: ["-m dotenv list|get"],
  direnv: ["export|dump"],
  mise: ["env"],
  make: MAKE,
};

const ENVIRONMENT: Commands = {
  "npm pnpm yarn": ["run(-script)? env"],
  tmux: ["show-?env(ironment)?"],
  systemctl: ["show-environment"],
  direnv: ["dump"],
  make: MAKE,
};

/** By what they print: a credential, the environment, or else these files. */
const PRINTED: Readonly<Record<string, readonly Commands[]>> = {
  credential: [USUAL, CLOUDS, CLUSTERS, DEVELOPMENT, SECRET_STORES, ENCRYPTION, SYSTEM],
  environment: [ENVIRONMENT],
  ".env .envrc": [DOTENV_FILES],
  "~/.config/pip/pip.conf ~/.pip/pip.conf": [
    { pip: ["config list|debug"], python: ["pip config list|debug"] },
  ],
};

const ROWS = Object.entries(PRINTED).flatMap(([kind, tables]) =>
  tables.flatMap((table) =>
    Object.entries(table).map(([names, commands]) => ({ kind, names: names.split(" "), commands })),
  ),
);

/** Whether the arguments have the words of any of these commands. */
export function fitsAny(commands: readonly string[], args: readonly string[]): boolean {
  const given = args.flatMap((arg) => /^(-[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
  const fits = (word: string): boolean => {
    const pattern = new RegExp(`^(?:${word.replace(/^!/, "")})$`);
    const candidates = given.slice(
      word.endsWith("$") ? -1 : 0,
      word.startsWith("^") ? 1 : undefined,
    );
    return candidates.some((arg) => pattern.test(arg)) !== word.startsWith("!");
  };
  return commands.some((command) => `${command} !--help|help`.split(" ").every(fits));
}

/** What a program of any of these names would print, as keys of the table above. */
export function printedBy(programs: readonly string[], args: readonly string[]): Set<string> {
  const rows = ROWS.filter(({ names }) => programs.some((program) => names.includes(program)));
  return new Set(rows.filter(({ commands }) => fitsAny(commands, args)).map(({ kind }) => kind));
}
