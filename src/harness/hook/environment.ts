// Variables: those that hold a secret, and those that mark the caller as an agent.
import { resolve } from "node:path";
import { secretVariables } from "../../credentials/contents.js";
import { soundsSecret } from "../../detect/names.js";
import type { Leak } from "../../model/shell/hook-finding.js";
import { TOKEN_FILE } from "../../model/key-files.js";
import { type Env, findFolders, homeFolder } from "../../os/folders.js";
import { AGENT_MARKERS } from "../harnesses.js";
import { MAX_PATH, TOKEN_PATH_VARIABLES } from "./guarded-files.js";
import { readLeadingOptions, readOptions } from "./options.js";
import {
  emptyScope,
  type Invocation,
  programTable,
  type ShellState,
  type Shell,
  subshell,
} from "./program.js";
import {
  afterCut,
  anyOf,
  concat,
  keepLines,
  leaksOf,
  NOTHING,
  OR,
  plain,
  unknown,
  UNKNOWN,
  type Value,
} from "./value.js";

export const TOKEN_VARIABLES = ["BAO_TOKEN", "VAULT_TOKEN"];
export const STORE_TOKEN: Leak = { rule: "store-token", what: "the store token" };
/** Stands for the store's address, whatever it is. */
const STORE_ADDRESS = "https://vault";
/** Stands for unknown text in a script that is parsed anew. */
export const UNKNOWN_VARIABLE = "__unknown";
const AGENT_VARIABLES = [
  "WARDEN_AGENT_ID",
  "WARDEN_AGENT_CLASS",
  ...AGENT_MARKERS.map(({ variable }) => variable),
];
const ASSIGNMENT = /^([A-Za-z_]\w*)=/;
/** Everyday commands use these, and need not wait for the classifier. */
const ORDINARY = /^(PATH|USER|SHELL|TMPDIR|LANG|TERM|EDITOR|OLDPWD|HOSTNAME|XDG_\w+)$/;
/** Comments, and assignments that a shell takes without complaint. */
const SHELL_LINE =
  /^[ \t]*(?:#.*|(?:export[ \t]+)?\w+=(?:"(?:\\[^]|[^"\\`])*"|'[^']*'|\\.|&\w+=|[^\s;&|<>()`'"\\])*;?(?:[ \t]+#.*|[ \t]*))$/gm;
export const OTHER_ENVIRONMENT: Leak = {
  rule: "secret-variable",
  what: "another process's environment, which may hold a secret",
};

/** Undefined when it is not known to be set. */
export function lookUp(name: string, scope: ShellState, env: Env): Value | undefined {
  if (name === "PWD") return plain(scope.cwd);
  const own = scope.variables[name];
  if (own !== undefined) return own ?? undefined;
  // A container's variables cannot be read from here, so the name decides. An address may hold a login.
  if (scope.inContainer && (soundsSecret(name) || /(ur[il]|dsn|string|_base)$/i.test(name)))
    return unknown([OTHER_ENVIRONMENT]);
  const inherited = scope.cleared ? undefined : inheritedVariable(name, env);
  // Where the loaded text is not known, it may set any variable that was not inherited.
  const leaks = scope.sourced?.filter((leak) =>
    leak.file && leak.lines ? setsSecret(leak, name) : !inherited,
  );
  return leaks?.length ? unknown(leaks) : inherited;
}

/** The agent's shell may have variables that the hook lacks, so the store's always count as set. */
function inheritedVariable(name: string, env: Env): Value | undefined {
  const value = Object.hasOwn(env, name) ? env[name] : undefined;
  if (TOKEN_VARIABLES.includes(name)) return { text: value ?? UNKNOWN, leaks: [STORE_TOKEN] };
  if (name === "BAO_ADDR" || name === "VAULT_ADDR") return plain(STORE_ADDRESS);
  if (TOKEN_PATH_VARIABLES.includes(name)) return plain(value ?? TOKEN_FILE);
  if (name === "HOME") return plain(homeFolder(env));
  if (value === undefined) return undefined;
  if (ORDINARY.test(name) || secretVariables({ [name]: value }, findFolders(env)).length === 0)
    return plain(value);
  return {
    text: value,
    leaks: [{ rule: "secret-variable", what: "a secret in the environment", names: [name] }],
  };
}

/** Takes `NAME=value`. */
export function assign(shell: Shell, scope: ShellState, word: Value): void {
  const [prefix, name] = ASSIGNMENT.exec(word.text) ?? [];
  if (!prefix || !name) {
    // As in `export $(cat .env)`.
    source(shell, scope, word.leaks);
    return;
  }
  const value = { ...word, text: word.text.slice(prefix.length) };
  if (value.text === "" && AGENT_VARIABLES.includes(name)) scope.anonymous = true;
  const earlier = scope.variables[name];
  // Either assignment may be in a branch that is not taken.
  scope.variables[name] =
    earlier && earlier.text !== value.text ? unknown(leaksOf([earlier, value])) : value;
}

/** Notes that these secrets are now in variables whose names are not known. */
export function markSourced(scope: ShellState, leaks: readonly Leak[]): void {
  if (leaks.length > 0) scope.sourced = [...new Set([...(scope.sourced ?? []), ...leaks])];
}

/** As `markSourced`, for files that the shell itself reads. Its error repeats a line such as `PASSWORD=two words`. */
function source(shell: Shell, scope: ShellState, leaks: readonly Leak[]): void {
  markSourced(scope, leaks);
  for (const { lines = [], isDotenv, file } of leaks) {
    const text = isDotenv ? lines.map((line) => line.text).join("\n") : "";
    const rest = text.replace(SHELL_LINE, (taken) => taken.replace(/.+/g, "")).split("\n");
    const broken = lines.filter(({ isSecret }, at) => isSecret && rest[at]);
    const what = `part of a secret in the shell's error, since ${file ?? "the file"} has a value that needs quotes`;
    if (broken.length > 0)
      shell.print([
        { rule: "shell-error", what, file, names: broken.flatMap(({ name }) => name ?? []) },
      ]);
  }
}

/** The scope of a program that loads these dotenv files, or else the folder's own. */
export function withDotenv(
  { shell, scope: outer }: Invocation,
  files: readonly Value[],
): ShellState {
  const scope = subshell(outer);
  for (const file of files.length > 0 ? files : [plain(".env")])
    markSourced(scope, shell.read(file, scope));
  return scope;
}

/** Whether loading the file would put a secret in the variable, perhaps by way of another. */
function setsSecret({ lines = [] }: Leak, name: string): boolean {
  const secrets = lines.flatMap((line) => (line.isSecret && line.name) || []);
  const refers = (text: string): boolean =>
    text.match(/(?<=\$\{?)\w+/g)?.some((each) => secrets.includes(each)) ?? false;
  const isSet = lines.some((line) => line.name === name && (line.isSecret || refers(line.text)));
  return isSet || name === UNKNOWN_VARIABLE;
}

/** Applies the leading `NAME=value` words, and returns the command that follows. */
export function assignLeading(shell: Shell, scope: ShellState, words: readonly Value[]): Value[] {
  const end = words.findIndex(({ text, leaks }) => !ASSIGNMENT.test(text) && leaks.length === 0);
  for (const word of end === -1 ? words : words.slice(0, end)) {
    assign(shell, scope, word);
    if (/^WARDEN_AGENT_ID=./.test(word.text)) scope.anonymous = false;
  }
  return end === -1 ? [] : words.slice(end);
}

function unset(scope: ShellState, { text: name }: Value): void {
  scope.variables[name] = null;
  if (AGENT_VARIABLES.includes(name) || name === UNKNOWN) scope.anonymous = true;
}

export function withoutEnvironment(scope: ShellState): ShellState {
  return { ...emptyScope(scope.cwd), cleared: true, anonymous: true };
}

/** A listing of every variable. */
export function listVariables({ shell, scope }: Pick<Invocation, "shell" | "scope">): Value {
  const judged = Object.entries(scope.cleared ? {} : shell.env).filter(
    ([name]) => !ORDINARY.test(name),
  );
  const inherited = Object.fromEntries(judged);
  const names = new Set([
    ...TOKEN_VARIABLES.filter((name) => inherited[name]),
    ...secretVariables(inherited, findFolders(shell.env)),
  ]);
  for (const name in scope.variables) names.add(name);
  const leaks = [...names].flatMap((name) => {
    const { text, leaks: held } = shell.variable(name, { ...scope, sourced: [] }) ?? NOTHING;
    const lines = `${name}=${text}`
      .split("\n")
      .map((text, at) => ({ text, isSecret: true, name: at ? undefined : name }));
    return held.map((leak) => ({ ...leak, lines, isRearranged: false }));
  });
  const sourced = (scope.sourced ?? []).map((leak) => ({ ...leak, isRearranged: false }));
  return unknown([...leaks, ...keepLines(sourced, ({ text }) => !/^\s*#/.test(text))]);
}

function printVariables(call: Invocation, names: readonly Value[]): Value {
  const { shell, scope } = call;
  if (names.length === 0) return listVariables(call);
  return concat(names.map(({ text }) => shell.variable(text, scope) ?? unknown()));
}

export const ENVIRONMENT = programTable({
  env({ args, shell, scope: outer, stdin }) {
    const { operands, has, values } = readLeadingOptions(args, "u unset C chdir S split-string");
    const dash = operands[0]?.text === "-";
    const scope = dash || has("i ignore-environment") ? withoutEnvironment(outer) : subshell(outer);
    for (const name of values("u unset")) unset(scope, name);
    for (const { text } of values("C chdir")) scope.cwd = resolve(scope.cwd, text);
    const command = assignLeading(shell, scope, operands.slice(dash ? 1 : 0));
    const split = values("S split-string");
    if (split.length > 0)
      return shell.script(concat([...split, ...command], " ").text, scope, stdin);
    return command.length > 0
      ? shell.command(command, scope, stdin)
      : listVariables({ shell, scope });
  },
  printenv: (call) => printVariables(call, readOptions(call.args).operands),
  "export declare typeset local readonly"(call) {
    const { operands, has } = readOptions(call.args);
    if (has("f F")) return NOTHING;
    if (has("p") || operands.length === 0) return printVariables(call, operands);
    const unexports = (call.program === "export" && has("n")) || operands[0]?.text === "+x";
    for (const word of operands)
      if (unexports) unset(call.scope, word);
      else assign(call.shell, call.scope, word);
    return NOTHING;
  },
  set(call) {
    if (call.args.length === 0) return listVariables(call);
    for (const { text } of call.args) {
      if (/^-\w*x|^xtrace$/.test(text)) call.scope.tracing = true;
      if (/^\+\w*x/.test(text)) call.scope.tracing = false;
    }
    return NOTHING;
  },
  // BSD's options have no dash, and its `e` is macOS's -E.
  ps({ args }) {
    const shows = args.some(
      ({ text }, at) => /^-[a-zA-Z]*E/.test(text) || (at === 0 && /^[a-z]*e/.test(text)),
    );
    return unknown(shows ? [OTHER_ENVIRONMENT] : []);
  },
  unset({ args, scope }) {
    for (const name of args) unset(scope, name);
    return NOTHING;
  },
  "read mapfile readarray"({ args, scope, stdin }) {
    const names = readOptions(args, "d n N p u").operands.map(({ text }) => text);
    const line = anyOf([{ ...stdin, text: stdin.text.replaceAll("\n", OR) }]);
    for (const name of names) scope.variables[name] = line;
    if (scope.variables.IFS?.text === "=" && names[0] && names.length > 1)
      scope.variables[names[0]] = unknown(afterCut(stdin.leaks));
    scope.variables.IFS = null;
    return NOTHING;
  },
  "source ."({ args: [file = NOTHING], scope, shell }) {
    source(shell, scope, shell.read(file, scope));
    if (scope.tracing) shell.print(scope.sourced ?? []);
    return NOTHING;
  },
  "cd pushd popd"({ program, args, scope, shell }) {
    const { text } = readOptions(args).operands[0] ?? shell.variable("HOME", scope) ?? unknown();
    scope.cwd = resolve(scope.cwd, text);
    if (program === "popd" || text === "-" || scope.cwd.length > MAX_PATH)
      scope.cwd = `/${UNKNOWN}`;
    return NOTHING;
  },
  pwd: ({ scope }) => plain(scope.cwd),
});
