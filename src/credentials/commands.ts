// Commands whose job is to print secrets. To add one, add its words under its program.
//
// Each word is a regular expression that must match a whole argument, in any place; `--name=value` is two
// arguments. A word that starts with `!` must match none, and one that ends in `$` must match the last.
type Commands = Readonly<Record<string, readonly string[]>>;

const KUBECTL = [
  "config view --raw|--flatten",
  "get (.+,)?secrets?([,/].+)? (-o)?(ya?ml|json|(jsonpath|go-template|template|custom-columns).*)|--template !.*[{:]\\.(items\\S{0,4}\\.)?metadata[\\w.]*\\}?",
  "create token",
  "exec env|printenv$",
  "create secret (-o)?(ya?ml|json)",
  "view-secret",
  "whoami -t|--show-token",
];
const STORE = [
  "write \\S+/(issue|issuer/\\S+/issue)/\\S+|\\S+/(generate/exported|secret-id|decrypt/\\S+|datakey/plaintext/\\S+) !-?-wrap-ttl|certificate|serial_number",
  "operator init !-?-status",
];
/** A name that says where or what a thing is. */
const SETTING =
  "(?!.*(secret|token|key|pass))(\\w+[_-])?(region|zone|name|id|arn|host|hostname|endpoint|address|ip|port|bucket|domain|version)s?";
const TERRAFORM = [`output -?-(raw|json) !${SETTING}`, "state pull", "show -?-json"];
const CONFIG_GET = ["get .*(_authToken|_auth|_password|npmAuthToken)"];

const CREDENTIALS: Commands = {
  gh: ["auth token", "auth status -t|--show-token", "config get oauth_token", "auth git-credential get"],
  glab: ["auth status -t|--show-token", "config get token"],
  git: ["credential fill", "credential-\\w+ get"],
  kubectl: KUBECTL,
  oc: KUBECTL,
  aws: [
    "secretsmanager (batch-)?get-secret-value",
    "ssm get-parameters?(-by-path|-history)? --with-decryption",
    "configure export-credentials",
    "configure get .*(secret_access_key|session_token)",
    "sts assume-role.*|get-(session|federation)-token",
    "get-(login-password|authorization-token|token|role-credentials)|create-access-key|generate-db-auth-token",
    "kms decrypt",
  ],
  "aws-vault": ["export", "exec -j|--json"],
  gcloud: [
    "print-(access|identity|refresh)-token",
    "secrets versions access !--out-file",
    "config config-helper",
  ],
  az: [
    "account get-access-token",
    "keyvault secret show",
    "keys list",
    "credential show|reset",
    "show-connection-string|create-for-rbac",
  ],
  bao: STORE,
  vault: STORE,
  terraform: TERRAFORM,
  tofu: TERRAFORM,
  helm: ["get values|manifest|all"],
  pulumi: ["--show-secrets"],
  op: [
    "read !-o|--out-file",
    "inject !-o|--out-file",
    "item get",
    "document get !-o|--out-file",
    "signin --raw",
  ],
  bw: ["get password|item|notes|totp", "list items", "unlock"],
  bws: ["secret get|list"],
  lpass: ["show !-c|--clip"],
  pass: ["[^-].* !-c|--clip|insert|edit|rm|mv|cp|ls|list|find|search|init|git|version"],
  gopass: ["show|cat !-c|--clip"],
  security: ["find-(generic|internet)-password -\\w*[wg]", "dump-keychain -d"],
  "secret-tool": ["lookup|search"],
  keyring: ["get"],
  doppler: ["secrets !--only-names|set|delete|upload", "configure get token"],
  infisical: ["secrets|export !set|delete|folders"],
  sops: ["-d|--decrypt|decrypt !-i|--in-place|--output"],
  gpg: ["--export-secret-(sub)?keys? !-o|--output"],
  dotenvx: ["get|keypair !run", "decrypt --stdout"],
  heroku: ["auth:token|config|config:get|\\w+:credentials(:url)?"],
  fly: ["auth token", "tokens create"],
  flyctl: ["auth token", "tokens create"],
  netlify: ["env:get", "env:list --plain|--json"],
  railway: ["variables !--set"],
  npm: [...CONFIG_GET, "token create"],
  pnpm: CONFIG_GET,
  yarn: CONFIG_GET,
  rails: ["credentials:show"],
};

const COMPOSE =
  "config|convert !-q|--quiet|--(services|volumes|profiles|images|networks|hash|no-interpolate)|-o|--output";
const CONTAINERS = [
  `compose ${COMPOSE}`,
  "compose run env|printenv$",
  "run --env-file env|printenv$",
  "exec env|printenv$",
  "inspect !-f|--format|image|network|volume|buildx|manifest|context",
  "inspect .*\\.Env\\b.*",
];
const MAKE = ["-[nqrRs]*p[nqrRs]*|--print-data-base"];

/** These print the dotenv files that they are given, or else the folder's. */
const DOTENV_FILES: Commands = {
  docker: CONTAINERS,
  podman: CONTAINERS,
  "docker-compose": [COMPOSE, "run|exec env|printenv$"],
  dotenv: ["list|get|-p !run|--"],
  python: ["-m dotenv list|get"],
  direnv: ["export|dump"],
  mise: ["env"],
  make: MAKE,
};

const ENVIRONMENT: Commands = {
  npm: ["run(-script)? env"],
  pnpm: ["run env"],
  yarn: ["run env"],
  tmux: ["show-?env(ironment)?"],
  systemctl: ["show-environment"],
  direnv: ["dump"],
  make: MAKE,
};

/** By what they print: a credential, the environment, or else these files. */
const PRINTED: Readonly<Record<string, Commands>> = {
  credential: CREDENTIALS,
  environment: ENVIRONMENT,
  ".env .envrc": DOTENV_FILES,
  "~/.config/pip/pip.conf ~/.pip/pip.conf": { pip: ["config list|debug"], python: ["pip config list|debug"] },
};

/** What the command would print, as keys of the table above. */
export function printedBy(program: string, args: readonly string[]): string[] {
  const fits = (command: string): boolean => {
    const given = args.flatMap((arg) => /^(-[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
    return `${command} !--help|help`.split(" ").every((word) => {
      const pattern = new RegExp(`^(?:${word.replace(/^!/, "")})$`);
      return (
        given.slice(word.endsWith("$") ? -1 : 0).some((arg) => pattern.test(arg)) !== word.startsWith("!")
      );
    });
  };
  return Object.entries(PRINTED).flatMap(([kind, commands]) =>
    Object.hasOwn(commands, program) && commands[program]?.some(fits) ? kind : [],
  );
}
