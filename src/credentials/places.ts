// Where tools keep credentials. To add a tool, add its files here. A harness's are in its description.
import {
  FINGERPRINT_KEY_FILE,
  STORE_KEY_FILE,
  TOKEN_FILE,
  UNSENT_FOLDER,
} from "../model/key-files.js";
import type { VariableDefaults } from "./path-patterns.js";

/**
 * - `dotenv`: variables, named as they are; `example` is a template for such a file;
 * - `fields`: JSON, YAML, INI, TOML or the like, whose purpose is to hold credentials;
 * - `settings`: any text that is mostly of other things, so a secret has to give itself away;
 * - `unnamed`: the same, in a file that is only opened to see whether it holds one;
 * - `value`: one secret; `delivered`: that, or the variables of a lane;
 * - `netrc`, `pgpass`, `xml`: as named.
 */
export type Format =
  | "dotenv"
  | "example"
  | "fields"
  | "settings"
  | "unnamed"
  | "value"
  | "delivered"
  | "netrc"
  | "pgpass"
  | "xml";

export interface CredentialPlaces {
  /** Path patterns, with spaces between them. */
  credentials: Partial<Record<Format, string>>;
  defaults?: VariableDefaults;
}

export const TOOL_CREDENTIALS = {
  value: `~/${TOKEN_FILE} $BAO_TOKEN_PATH $VAULT_TOKEN_PATH $BAO_JWT_FILE $VAULT_JWT_FILE
    $WARDEN_CONFIG/${STORE_KEY_FILE} $WARDEN_CONFIG/${FINGERPRINT_KEY_FILE}
    $WARDEN_CONFIG/${UNSENT_FOLDER}/${STORE_KEY_FILE}
    $AWS_WEB_IDENTITY_TOKEN_FILE $AZURE_FEDERATED_TOKEN_FILE $HF_HOME/token $HF_TOKEN_PATH`,
  fields: `~/.aws/credentials $AWS_SHARED_CREDENTIALS_FILE ~/.aws/sso/cache/*.json ~/.aws/cli/cache/*.json
    $CLOUDSDK_CONFIG/application_default_credentials.json $CLOUDSDK_CONFIG/legacy_credentials/*/adc.json
    $GOOGLE_APPLICATION_CREDENTIALS ~/.boto ~/.s3cfg $XDG_CONFIG_HOME/rclone/rclone.conf
    $AZURE_CONFIG_DIR/accessTokens.json $AZURE_CONFIG_DIR/service_principal_entries.json
    ~/.kube/config $KUBECONFIG $DOCKER_CONFIG/config.json $REGISTRY_AUTH_FILE
    $XDG_RUNTIME_DIR/containers/auth.json $XDG_CONFIG_HOME/containers/auth.json
    $XDG_CONFIG_HOME/helm/registry/config.json $XDG_CONFIG_HOME/helm/repositories.yaml
    ~/.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml
    ~/.pypirc $XDG_CONFIG_HOME/pypoetry/auth.toml ~/.gem/credentials ~/.bundle/config
    $COMPOSER_HOME/auth.json $CARGO_HOME/credentials $CARGO_HOME/credentials.toml
    ~/.git-credentials $XDG_CONFIG_HOME/git/credentials $GH_CONFIG_DIR/hosts.yml $XDG_CONFIG_HOME/hub
    ~/.terraformrc $TF_CLI_CONFIG_FILE ~/.terraform.d/credentials.tfrc.json ~/.pulumi/credentials.json
    ~/.my.cnf ~/.pg_service.conf $PGSERVICEFILE ~/.databrickscfg $XDG_CONFIG_HOME/stripe/config.toml
    $XDG_CONFIG_HOME/sops/age/keys.txt $SOPS_AGE_KEY_FILE`,
  settings: `~/.aws/config $AWS_CONFIG_FILE $AZURE_CONFIG_DIR/msal_token_cache.json ~/.gitconfig ~/.git/config
    ~/.profile ~/.bashrc ~/.bash_profile ~/.zshrc ~/.zshenv ~/.zprofile $XDG_CONFIG_HOME/git/config
    $XDG_CONFIG_HOME/pip/pip.conf ~/.pip/pip.conf $PIP_CONFIG_FILE $GRADLE_USER_HOME/gradle.properties
    $XDG_CONFIG_HOME/glab-cli/config.yml $XDG_CONFIG_HOME/doctl/config.yaml ~/.fly/config.yml
    $XDG_CONFIG_HOME/netlify/config.json $XDG_DATA_HOME/com.vercel.cli/auth.json
    ~/.ssh/* $CLOUDSDK_CONFIG/credentials.db $CLOUDSDK_CONFIG/access_tokens.db`,
  netrc: "~/.netrc ~/_netrc $NETRC",
  pgpass: "~/.pgpass $PGPASSFILE",
  xml: "~/.m2/settings.xml",
};

/** On macOS some tools use the XDG folders and others those in `~/Library`, so all are tried on any system. */
export const TOOL_DEFAULTS = {
  XDG_CONFIG_HOME: ["~/.config", "~/Library/Application Support", "~/Library/Preferences"],
  XDG_DATA_HOME: ["~/.local/share", "~/Library/Application Support"],
  XDG_CACHE_HOME: "~/.cache",
  AZURE_CONFIG_DIR: "~/.azure",
  CARGO_HOME: "~/.cargo",
  CLOUDSDK_CONFIG: "$XDG_CONFIG_HOME/gcloud",
  COMPOSER_HOME: ["$XDG_CONFIG_HOME/composer", "~/.composer"],
  DOCKER_CONFIG: "~/.docker",
  GH_CONFIG_DIR: "$XDG_CONFIG_HOME/gh",
  GRADLE_USER_HOME: "~/.gradle",
  HF_HOME: "$XDG_CACHE_HOME/huggingface",
};

/** Code and prose, whatever the rest of the name says, and files that are sealed. */
export function isSourceFile(name: string): boolean {
  return /\.(?:[cm]?[jt]sx?|py|rb|go|md|swp|enc|gpg|age|vault)$/.test(name);
}

/** Files in any folder of a project, by name in lower case. The first that fits counts. */
const PROJECT_FILES: readonly [RegExp, Format][] = [
  [
    /^(?=.*(?:example|sample|template|tmpl|tpl|dist|schema))(?:\.env|\.dev\.vars|.*\.env(?:\.|$))/,
    "example",
  ],
  [
    /^\.env(?:rc)?(?:[._~-]|$)|\.env(?:\.(?:local|bak|old))?$|^env\.(?:local|dev|prod|staging)|^\.dev\.vars(?:\.|$)|^\.(?:flaskenv|secrets)$/,
    "dotenv",
  ],
  [/^(?:\.npmrc|\.pypirc|\.git-credentials|\.terraformrc|kubeconfig)$/, "fields"],
  [
    /^(?:\.?mcp\.json|settings\.local\.json|auth\.json|credentials\.json|gradle\.properties|\.yarnrc(?:\.yml)?)$/,
    "settings",
  ],
  [/\.tfvars(?:\.json)?$|\.tfstate(?:\.backup)?$|^service-?account.*\.json$/, "settings"],
  [/^[._]netrc$/, "netrc"],
  [/^\.pgpass$/, "pgpass"],
  [/^(?:\.vault-token|master\.key)$/, "value"],
  [/^id_(?:rsa|ecdsa|ed25519)$|\.(?:pem|key)$/, "settings"],
];

export function formatInProject(name: string): Format | undefined {
  if (isSourceFile(name)) return undefined;
  const lower = name.toLowerCase();
  return PROJECT_FILES.find(([pattern]) => pattern.test(lower))?.[1];
}
