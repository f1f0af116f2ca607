// Decides how to hide a name and value that nobody has called a secret. What is not harmless is hidden, but
// where it may well be an ordinary word or path, only after its name.
import { isHarmless, isNamedLikeSetting } from "../mask/classifier.js";
import { isPlaceholder, isSample } from "../mask/examples.js";
import type { Field } from "../mask/fields.js";
import { isNamedLikeSecret, mentionsSecret, wordsOfName } from "../mask/names.js";
import { credentialParts, secretParts } from "../mask/parts.js";
import { onlyRefers } from "../mask/references.js";
import type { LabelledSecret } from "../mask/request/known-values.js";
import { isPlainText, looksRandom } from "../mask/words.js";
import { Secret } from "../model/secret.js";
import type { Env } from "../os/folders.js";
import type { Format } from "./places.js";

/** What shells, desktops, toolchains and CI services set. These hide only what is plainly a credential. */
const AMBIENT = new RegExp(
  `^(?:${String.raw`_ __(?:CF|ETC|NIX|fish)\w+ \w*PATH \w*_(?:DIRS?|HOME|ROOT|PREFIX|VERSION|SHA|COMMIT|BRANCH|PID) (?:OLD)?PWD HOME USER(?:NAME)?
    LOGNAME MAIL HOST(?:NAME|TYPE)? NAME SHELL\w* TE?MP(?:DIR)? LANG\w* LC_\w+ TZ EDITOR VISUAL \w*PAGER BROWSER LESS\w*
    \w*COLORS? PS\d R?PROMPT\w* HIST\w+ BASH\w* ZSH\w* TERM\w* TMUX\w* STY WINDOW\w* \w*DISPLAY XAUTHORITY XMODIFIERS
    (?:XDG|DBUS|DESKTOP|GDM|GNOME|GTK|KDE|QT|VTE|ITERM|KITTY|WEZTERM|ALACRITTY|GHOSTTY|WT|WSL|XPC|VSCODE)\w*
    (?:SSH|GPG|FZF|GIT|SUDO|SYSTEMD|STARSHIP|DIRENV|NIX|NVM|CONDA|HOMEBREW|KUBERNETES|npm)_\w+ SESSION_MANAGER
    (?:CLAUDE_CODE|CODEX|COPILOT|CURSOR|OPENCODE|PYENV|RBENV|ASDF|MISE|PNPM|YARN|PIP|UV|CARGO|RUSTUP|DOTNET)_\w+ GO[A-Z\d]{2,12} PYTHON\w+
    DEBIAN_FRONTEND COMMAND_MODE MOTD_SHOWN
    INVOCATION_ID JOURNAL_STREAM SECURITYSESSIONID INIT_CWD NODE(?:_OPTIONS)? \w*FLAGS \w*_OPTS (?:NO|no)_(?:PROXY|proxy)
    (?:CI|GITHUB|GITLAB|RUNNER|CIRCLE|BUILDKITE|BUILD|JENKINS|TRAVIS)(?:_\w+)? Image(?:OS|Version)`
    .split(/\s+/)
    .join("|")})$`,
);
/** Those of them that hold something random by nature. */
const IDENTIFIER =
  /(?:ID|SHA\d*|HASH|COMMIT|REVISION|VERSION|SESSION|NAME|BRANCH|REF|TAG|SLUG|DIFF|WATCHES)$/i;
/** The keys by which tools' files say what a credential is for. */
const DESCRIPTIVE =
  /^(?:name|kind|server|cluster|context|user(?:name)?|login|command|args|value|provider|scopes?|.*(?:-context|[uU]r[il]|Version|Type|Tier|Store|[_a-z](?:id|Id)|[aA]rn))$/;
const PASSWORD = /(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|pin|(?:api|secret|access|private) ?key)$/;
const PATH = /^(?:~|\.\.?|\/[a-z]{3,12}|\/[A-Z][a-z]{3,12}|\$\{?[A-Z_]+\}?)\/|^[A-Z]:\\/;
/** Its value is somewhere else, or sealed by dotenvx or sops. */
const REFERENCE =
  /^\$(?:[A-Z][A-Z_]*\d?|\([a-z]+ .*\)|\{(?:env:|input:)?[\w-]+\})$|^(?:op|bw|sm|doppler|infisical|ref\+\w+):\/\/|^vault:[\w/-]+#|^encrypted:[\w+/=]{40,}$|^ENC\[AES256_GCM,/;

/** A commit's or an image's id, under a name that says so. */
const DIGEST =
  /(?:^|_)(?:SHA(?:1|256)?|COMMIT(?:_ID|_HASH)?|REV(?:ISION)?|DIGEST|CHECKSUM|TAG|VERSION)=(?:sha256:)?[\da-f]{7,64}$/i;
const WITH_DEFAULT = /^\$\{\w+:?-([^}]*)\}$/;
const TEMPLATE = /\$\{[A-Z_]+\}|^\$[A-Z_]+\//;

export type Source = Format | "environment";
type Reach = "everywhere" | "after-name" | "nowhere";

export function variableFields(env: Env): Field[] {
  const fields = Object.entries(env).map(([key, value = ""]) => ({ key, value }));
  // A session's own variables are there for the agent's commands to use.
  return fields.filter(({ key }) => !key.startsWith("WARDEN_SESSION"));
}

/** The fields that are to be hidden, and where. */
export function judgeFields(fields: readonly Field[], source: Source): (Field & { reach: Reach })[] {
  const trimmed = fields.map((field) => ({
    ...field,
    value: field.value.trim().replace(WITH_DEFAULT, "$1"),
  }));
  const settings = new Set(trimmed.filter(({ key, name = key, value }) => isHarmless(name, value)));
  const shown = new Set([...settings].map(({ value }) => value));
  return trimmed.flatMap((field) => {
    if (settings.has(field) || holdsNothing(field, source)) return [];
    let reach = reachOf(field, source);
    // A password that is also the database's name is in plain view anyway.
    if (reach === "everywhere" && shown.has(field.value)) reach = "after-name";
    return reach === "nowhere" || (reach === "after-name" && field.key === "") ? [] : { ...field, reach };
  });
}

/** `nameOf` gives the name for a key's marker. */
export function secretsAmong(
  fields: readonly Field[],
  source: Source,
  nameOf: (key: string) => string,
): LabelledSecret[] {
  return judgeFields(fields, source).map(({ key, value, reach }) => ({
    name: nameOf(key),
    secret: new Secret(value),
    ...(reach === "after-name" && { label: key }),
  }));
}

function holdsNothing({ key, name = key, value }: Field, source: Source): boolean {
  if (REFERENCE.test(value) || key.startsWith("DOTENV_PUBLIC_KEY")) return true;
  // Nothing expands a variable in these.
  return !["value", "delivered", "environment"].includes(source) && onlyRefers(name, value);
}

function reachOf({ key, name = key, value }: Field, source: Source): Reach {
  if (source === "value" || source === "delivered") return "everywhere";
  const isNamed = (isNamedLikeSecret(name) || mentionsSecret(name)) && !/public|publishable/i.test(name);
  const isRandom = looksRandom(value);
  if (isRandom && !isNamed && DIGEST.test(`${name}=${value}`)) return "nowhere";
  const isPath = PATH.test(value);
  const credentials = credentialParts(value);
  if (source === "example") {
    const isReal = (text: string): boolean => looksRandom(text) && !isSample(text) && !isPlaceholder(text);
    const texts = isNamed && !isPath ? [value] : credentials.map(({ text }) => text);
    return texts.some(isReal) ? "everywhere" : "nowhere";
  }
  const isPassword = PASSWORD.test(wordsOfName(name).join(" "));
  // A commit message or a shell function may say `token: something`.
  if (credentials.some(({ text }) => value.includes("://") || !isPlainText(text))) return "everywhere";
  if (source === "environment" && !isPassword && isAmbient(key, value)) return "nowhere";
  if (!isPassword && TEMPLATE.test(value) && isPlainText(value)) return "nowhere";
  if (source === "settings" || source === "tokens")
    return isNamed && isRandom && !isPath ? "everywhere" : "nowhere";
  // Whoever knows a webhook's address can use it.
  const [, route] = /^https?:\/\/[^/]+\/(.+)/.exec(value) ?? [];
  if (route && /hook|dsn/i.test(name) && !isPlaceholder(route)) return "everywhere";
  // People do choose passwords such as `sample-password`.
  if (isPath || (isPlaceholder(value) && (!isPassword || /your|xxx|^</i.test(value))))
    return source === "fields" && !isPassword ? "nowhere" : "after-name";
  if (isPassword) return "everywhere";
  if (isRandom && secretParts(value).some(({ format }) => format === "certificate")) return "nowhere";
  // Such as the name under which a token is kept, which the code uses too.
  if (isNamed && /^[A-Za-z]+(?:[_.-][A-Za-z]+)?$/.test(value) && isPlainText(value)) return "after-name";
  if (isNamed) return /^(?![a-z]+$).{12}/s.test(value) || !isPlainText(value) ? "everywhere" : "after-name";
  if (source === "fields" && DESCRIPTIVE.test(key)) return "nowhere";
  // The random bit of a host's, user's or model's name is shorter than a token.
  if (isNamedLikeSetting(name) && !(isRandom && /[A-Za-z\d]{16}|:\/\//.test(value))) return "after-name";
  if (isRandom) return key === "" && value.includes("://") ? "nowhere" : "everywhere";
  const isPhrase = source === "dotenv" && /^[a-z]{3,}(?:[ -][a-z]{3,}){3,}$/.test(value);
  const isCode = key !== "" && /^[^\s/.]{16,}$/.test(value) && !isPlainText(value);
  return isPhrase || isCode ? "everywhere" : "after-name";
}

/** People add secrets of their own to these families, such as GITHUB_DEPLOY or CI_WEBHOOK. */
export function isAmbient(name: string, value: string): boolean {
  const mayBeSecret =
    mentionsSecret(name) || /_auth$|hook|dsn/i.test(name) || /^\w[\w+/=-]{15,}$/.test(value);
  return (
    AMBIENT.test(name) && !(mayBeSecret && looksRandom(value) && !IDENTIFIER.test(name) && !PATH.test(value))
  );
}
