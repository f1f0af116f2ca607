// Decides on what the hook found, and words the denial. A denial never quotes the command: it may hold a value.
import { type Catalog, isServed, type ServedLane } from "../model/catalog/catalog.js";
import { unknownCase, type WardenError } from "../model/errors.js";
import { marker } from "../model/marker.js";
import type { Finding, Leak, SecretCommit, StoreRead } from "../model/shell/hook-finding.js";
import { hasVersions, isLeased } from "../model/source.js";
import { dataPath, locate } from "../model/store.js";
import { printable, shellWord } from "../text/text.js";

export interface Denial {
  rule: string;
  reason: string;
  lane?: string;
  program?: string;
  catalog?: string;
}

/**
 * Without a catalog, no path is known to be low risk.
 * `maskedFiles` is given where a session's filter hides the secrets of these files and of the environment.
 */
export function firstDenial(
  findings: readonly Finding[],
  maskedFiles: readonly string[] | undefined,
  catalog: Catalog | undefined,
): Denial | undefined {
  const open = findings.filter((finding) => {
    if (finding.kind === "print") return !isMasked(finding.leak, maskedFiles);
    // Starting a harness without a filter matters only where there is one.
    return finding.kind !== "unrouted-harness" || maskedFiles !== undefined;
  });
  for (const finding of open) {
    const denial = denialFor(finding, open, catalog);
    if (denial) return { ...denial, program: finding.program, catalog: catalog?.file };
  }
  return undefined;
}

/** What to tell the model about a call that is not denied. */
export function warningFor(findings: readonly Finding[]): string | undefined {
  if (!findings.some(({ kind }) => kind === "piped-data")) return undefined;
  return (
    "warden: this pipes masked output to a program or file. If a secret shows, that input stops short and warden exits 9. " +
    "For the real data, pipe inside the command: warden run -- sh -c 'COMMAND | READER'"
  );
}

export const MASKED_NOTE = `${marker("NAME")} stands for a secret that warden hides from you. The file or output holds the real value, so never write a marker back: edit other lines without quoting it.`;

/** For a result that the harness does not let a hook replace. */
export function exposureNote(names: readonly string[]): string {
  return printable(
    `warden: this output holds a secret that could not be hidden: ${names.join(", ")}. Do not repeat it. Tell the user that it needs rotating.`,
  );
}

export function withheldNote({ message, hint }: WardenError, isWithheld: boolean): string {
  const fate = isWithheld ? "is withheld" : "was not checked for secrets";
  return `warden: the tool ran, but its output ${fate}, since ${message}; ${hint}`;
}

export function denyPaste(name: string, line: number): Denial {
  return deny("secret-prompt", `line ${line} of this prompt holds a secret (${name})`, [
    "warden set NAME   (in your own terminal; then give the agent the name)",
    "if it is no secret: warden allow   (in your own terminal; paste the value, then send this again)",
  ]);
}

/** `what` names the file and what it holds. */
export function denyMention(what: string, file: string | undefined): Denial {
  return deny("secret-prompt", `this prompt would attach ${what}`, [
    "the file's name with no @, so that the agent reads what it may",
    ...(file === undefined ? [] : [`if it is no secret: warden allow ${shellWord(file)}`]),
  ]);
}

export function denyHeldValue(name: string): Denial {
  return deny("secret-file", `this file holds the value of ${name}`, [
    "a search for the lines that you need",
    "a person, if it is no secret: warden allow   (with the value on stdin)",
  ]);
}

function isMasked(
  { rule, file, names, isDelivered }: Leak,
  maskedFiles: readonly string[] | undefined,
): boolean {
  if (!maskedFiles) return false;
  // The filter knows only the agent's own variables. A leak from another process's has no names.
  if (rule === "secret-variable") return names !== undefined;
  return rule === "secret-file" && !isDelivered && file !== undefined && maskedFiles.includes(file);
}

function deny(rule: string, cause: string, instead: readonly string[], lane?: string): Denial {
  const lines = [
    `warden: refused: ${cause}. Use instead:`,
    ...instead.map((command) => `  ${command}`),
  ];
  return { rule, lane, reason: lines.map(printable).join("\n") };
}

const FIND_AND_USE = ["warden find WORDS", "warden access LANE --exec -- COMMAND"];

function safeModes(lane: string): string[] {
  return ["--exec -- COMMAND", "--out FILE", "--fingerprint"].map(
    (mode) => `warden access ${shellWord(lane)} ${mode}`,
  );
}

function denialFor(
  finding: Finding,
  all: readonly Finding[],
  catalog: Catalog | undefined,
): Denial | undefined {
  switch (finding.kind) {
    case "store-read":
      return decideRead(finding, catalog);
    case "print":
      return decidePrint(withAllNames(finding.leak, all), catalog);
    case "commit":
      return decideCommit(finding);
    case "unwrap":
      return deny("unwrap", "this would print a wrapped secret", [
        "warden unwrap --exec -- COMMAND   (with the wrapping token on stdin)",
      ]);
    case "anonymous":
      return deny("identity", "this would call warden without the agent's identity", [
        "warden access LANE --exec -- COMMAND   (with the environment as it is)",
      ]);
    case "unrouted-harness":
      return deny("unfiltered", "this would start an agent outside the session's filter", [
        "its bare name, in a shell that is no login shell",
        "warden session -- PATH-OF-THE-AGENT ARGUMENTS",
      ]);
    case "piped-data":
      return undefined;
    case "too-complex":
      return deny(
        "limit",
        "the command is over 4 MiB or nested over 200 deep, or reads over 4 MiB that may hold secrets, so it cannot be checked",
        ["several smaller commands"],
      );
    default:
      return unknownCase(finding);
  }
}

/** A listing of the environment has a leak for each variable, and the denial names them all. */
function withAllNames(leak: Leak, all: readonly Finding[]): Leak {
  const alike = all.flatMap((each) =>
    each.kind === "print" && each.leak.what === leak.what ? each.leak : [],
  );
  return { ...leak, names: [...new Set(alike.flatMap(({ names }) => names ?? []))] };
}

const MOST_NAMES = 30;
const RUN = "warden run -- COMMAND   (gives it the variables, and masks its output)";

function described({ what, names = [] }: Leak): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "";
  return names.length > 0 ? `${what}: ${names.slice(0, MOST_NAMES).join(", ")}${more}` : what;
}

function decideCommit({ top, files: all }: SecretCommit): Denial {
  const files = all.slice(0, MOST_NAMES);
  const words = (folder: string, chosen = files): string =>
    chosen.map(({ path }) => shellWord(`${folder}/${path}`)).join(" ");
  const dotenvs = files.filter(({ leak }) => leak.isDotenv);
  const ways = [
    `git -C ${shellWord(top)} reset -q -- ${words(".")}   (unstages it; then add the other files by name)`,
    `printf '\\n%s\\n' ${words("")} >> ${shellWord(`${top}/.gitignore`)}   (ignores it, once it is unstaged)`,
  ];
  if (dotenvs.length > 0)
    ways.push(
      `warden import --remove ${words(top, dotenvs)}   (moves its secrets out; add it in a later call)`,
    );
  const cause = files.map(({ leak }) => described(leak)).join("; and ");
  return deny("secret-commit", `this would commit ${cause}`, ways);
}

function decidePrint(leak: Leak, catalog: Catalog | undefined): Denial | undefined {
  const { rule, lane, planned, file, names = [] } = leak;
  const cause = `this would print ${described(leak)}`;
  const move = `warden import --remove ${shellWord(file ?? "FILE")}   (moves its secrets into the store; the rest is then readable)`;
  if (leak.instead) return deny(rule, cause, leak.instead);
  switch (rule) {
    case "store-token":
    case "token-file":
    case "key-file": {
      const check = "warden check   (tells whether the store and its lanes can be reached)";
      const one = rule === "store-token" ? ["printenv NAME   (for another variable)"] : [];
      return deny(rule, cause, [check, "warden access LANE --exec -- COMMAND", ...one]);
    }
    case "secret-variable":
      return deny(rule, cause, [
        "compgen -e   (the names alone)",
        "printenv NAME   (for another variable)",
        `test -n "$${shellWord(names[0] ?? "NAME")}" && echo set`,
      ]);
    case "credential-command":
      return deny(rule, cause, [
        "THIS COMMAND | warden set NAME   (stores it for `warden run`)",
        'NAME="$(THIS COMMAND)" COMMAND   (uses it without printing it)',
        "THIS COMMAND | warden put LANE --raw --message WHY   (stores it in a lane that the catalog has)",
      ]);
    case "shell-error":
      return deny(rule, cause, [move, RUN]);
    case "secret-file":
      break;
    default:
      return unknownCase(rule);
  }
  if (lane === undefined) {
    const ways = leak.isDotenv
      ? [move, ...deleteComments(leak), RUN]
      : ["the tool that reads the file, which need not print it", ...FIND_AND_USE];
    const allow = `a person, if it is no secret: warden allow ${shellWord(leak.file ?? "FILE")}`;
    return deny(rule, cause, [...waysToRead(leak), ...ways, allow]);
  }
  // Only a planned file can be low risk. One that exists was recorded as high risk, whatever this catalog says.
  if (planned && catalog?.lanes.find(({ id }) => id === lane)?.risk === "low") return undefined;
  const [exec = ""] = safeModes(lane);
  return deny(rule, cause, [exec, `warden show ${shellWord(lane)}   (names its variables)`], lane);
}

/** Those of the usual filters that would leave every secret of this file out. */
function waysToRead({ file, wholeFile = [] }: Leak): string[] {
  const secrets = wholeFile.filter(({ isSecret }) => isSecret);
  if (file === undefined || secrets.length === 0) return [];
  const ranges = rangesOf(wholeFile.map(({ isSecret }) => isSecret));
  const hasOthers =
    ranges.length <= MOST_NAMES && wholeFile.some(({ text, isSecret }) => text && !isSecret);
  const ways: string[] = [];
  if (secrets.every(({ name }) => name))
    ways.push(`cut -d= -f1 ${shellWord(file)}   (the names alone)`);
  if (hasOthers) ways.push(`sed '${ranges.join("d;")}d' ${shellWord(file)}   (the other lines)`);
  return ways;
}

function deleteComments({ file = "FILE", wholeFile = [] }: Leak): string[] {
  const ranges = rangesOf(wholeFile.map(({ text, isSecret }) => isSecret && /^\s*#/.test(text)));
  const where = `line ${ranges.slice(0, MOST_NAMES).join(" and ").replaceAll(",", "-")} of ${shellWord(file)}`;
  return ranges.length > 0
    ? [`delete ${where} first   (import leaves a secret that is in a comment)`]
    : [];
}

/** The numbers of the chosen lines, as sed takes them: `3` or `5,7`. */
function rangesOf(chosen: readonly boolean[]): string[] {
  const ranges: string[] = [];
  let first = chosen.indexOf(true);
  while (first !== -1) {
    let end = first + 1;
    while (chosen[end]) end++;
    ranges.push(end === first + 1 ? `${end}` : `${first + 1},${end}`);
    first = chosen.indexOf(true, end);
  }
  return ranges;
}

function decideRead(
  { style, path, certain }: StoreRead,
  catalog: Catalog | undefined,
): Denial | undefined {
  const served = catalog?.lanes.filter(isServed) ?? [];
  const on = served.filter(
    (lane) => dataPath(lane) === path || (style === "kv" && locate(lane) === path),
  );
  const high = on.find((lane) => lane.risk === "high" && (style !== "write" || isLeased(lane)));
  if (high)
    return deny(
      "store-read",
      `this would print the high-risk lane ${high.id}`,
      safeModes(high.id),
      high.id,
    );
  // `kv get` adds `data/` even to a path that has it, and so reads another secret.
  const isLow = on.some((lane) => style === "api" || locate(lane) === path);
  if (isLow || !certain || style === "write" || (style === "api" && holdsNoValue(path, served)))
    return undefined;
  const cause = catalog
    ? "is not a low-risk lane of the catalog"
    : "cannot be checked without a valid catalog";
  return deny("unresolved-path", `this would print a secret whose path ${cause}`, FIND_AND_USE);
}

/** The API's metadata, capability and configuration paths. */
function holdsNoValue(path: string, lanes: readonly ServedLane[]): boolean {
  if (path.split("/").includes("..")) return false;
  if (/^(sys\/(?!raw|\0)|auth\/(?!\0)|identity\/(?!oidc|\0))/.test(path)) return true;
  const lane = lanes.find(({ mount }) => path.startsWith(`${mount}/`));
  const rest = lane ? path.slice(lane.mount.length + 1) : path.replace(/^[^/]*\//, "");
  if (lane && isLeased(lane)) return /^(static-)?roles\//.test(rest);
  // Without versions, every path under the mount is a secret.
  if (lane && !hasVersions(lane)) return false;
  return (
    /^((detailed-)?metadata|subkeys|delete|undelete|destroy)(\/|$)/.test(rest) ||
    (!!lane && rest === "config")
  );
}
