// Variables: the store token among them, and those that mark the caller as an agent.
import { resolve } from "node:path";
import { HARNESS_MARKERS } from "../../model/caller.js";
import type { Leak } from "../../model/hook-finding.js";
import { TOKEN_FILE } from "../../model/key-files.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { linesOf, MAX_PATH, TOKEN_PATH_VARIABLES } from "./guarded-files.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { emptyScope, type Invocation, programTable, type Scope, subshell } from "./program.js";
import { concat, leaksOf, NOTHING, plain, UNKNOWN, unknown, type Value } from "./value.js";

export const TOKEN_VARIABLES = ["BAO_TOKEN", "VAULT_TOKEN"];
export const STORE_TOKEN: Leak = { rule: "store-token", what: "the store token" };
/** Stands for the store's address, whatever it is. */
const STORE_ADDRESS = "https://vault";
/** Stands for unknown text in a script that is parsed anew. */
export const UNKNOWN_VARIABLE = "__unknown";
const AGENT_VARIABLES = [
  "WARDEN_AGENT_ID",
  "WARDEN_AGENT_CLASS",
  "CLAUDECODE",
  ...Object.keys(HARNESS_MARKERS),
];
const ASSIGNMENT = /^([A-Za-z_]\w*)=/;

/** The agent's shell may have more than the hook's environment, so the store's variables count as set. */
export function inheritedVariable(name: string, env: Env): Value | undefined {
  const value = Object.hasOwn(env, name) ? env[name] : undefined;
  if (TOKEN_VARIABLES.includes(name)) return { text: value ?? UNKNOWN, leaks: [STORE_TOKEN] };
  if (name === "BAO_ADDR" || name === "VAULT_ADDR") return plain(STORE_ADDRESS);
  if (TOKEN_PATH_VARIABLES.includes(name)) return plain(value ?? TOKEN_FILE);
  if (name === "HOME") return plain(homeFolder(env));
  return value === undefined ? undefined : plain(value);
}

/** Takes `NAME=value`. */
export function assign(scope: Scope, word: Value): void {
  const [prefix, name] = ASSIGNMENT.exec(word.text) ?? [];
  if (!prefix || !name) {
    // As in `export $(cat .env)`.
    markSourced(scope, word.leaks);
    return;
  }
  const value = { ...word, text: word.text.slice(prefix.length) };
  if (value.text === "" && AGENT_VARIABLES.includes(name)) scope.anonymous = true;
  const earlier = scope.variables[name];
  // Either assignment may be in a branch that is not taken.
  scope.variables[name] = earlier && earlier.text !== value.text ? unknown(leaksOf([earlier, value])) : value;
}

/** Notes that these secrets are now in variables whose names are not known. */
export function markSourced(scope: Scope, leaks: readonly Leak[]): void {
  if (leaks.length > 0) scope.sourced = [...new Set([...(scope.sourced ?? []), ...leaks])];
}

/** Whether loading a dotenv file would give the variable its value. */
export function dotenvSets(file: string, name: string): boolean {
  return name === UNKNOWN_VARIABLE || linesOf(file).some((line) => /(\w+)\s*=/.exec(line)?.[1] === name);
}

/** Applies the leading `NAME=value` words, and returns the command that follows. */
export function assignLeading(scope: Scope, words: readonly Value[]): Value[] {
  const end = words.findIndex(({ text, leaks }) => !ASSIGNMENT.test(text) && leaks.length === 0);
  for (const word of end === -1 ? words : words.slice(0, end)) {
    assign(scope, word);
    if (/^WARDEN_AGENT_ID=./.test(word.text)) scope.anonymous = false;
  }
  return end === -1 ? [] : words.slice(end);
}

function unset(scope: Scope, { text: name }: Value): void {
  scope.variables[name] = null;
  if (AGENT_VARIABLES.includes(name) || name === UNKNOWN) scope.anonymous = true;
}

export function withoutEnvironment(scope: Scope): Scope {
  return { ...emptyScope(scope.cwd), cleared: true, anonymous: true };
}

/** A listing of every variable. */
export function listVariables({ shell, scope }: Pick<Invocation, "shell" | "scope">): Value {
  const names = new Set(TOKEN_VARIABLES);
  for (const name in scope.variables) names.add(name);
  const leaks = [...names].flatMap((name) => {
    const { text, leaks: held } = shell.variable(name, scope) ?? NOTHING;
    const unsure = text === UNKNOWN && !(name in scope.variables);
    return held.map((leak) => ({ ...leak, unsure, lines: () => [`${name}=${text}`] }));
  });
  return unknown([...leaks, ...(scope.sourced ?? [])]);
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
    const command = assignLeading(scope, operands.slice(dash ? 1 : 0));
    const split = values("S split-string");
    if (split.length > 0) return shell.script(concat([...split, ...command], " ").text, scope, stdin);
    return command.length > 0 ? shell.command(command, scope, stdin) : listVariables({ shell, scope });
  },
  printenv: (call) => printVariables(call, readOptions(call.args).operands),
  "export declare typeset local readonly"(call) {
    const { operands, has } = readOptions(call.args);
    if (has("f F")) return NOTHING;
    if (has("p") || operands.length === 0) return printVariables(call, operands);
    const unexports = (call.program === "export" && has("n")) || operands[0]?.text === "+x";
    for (const word of operands) (unexports ? unset : assign)(call.scope, word);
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
  unset({ args, scope }) {
    for (const name of args) unset(scope, name);
    return NOTHING;
  },
  "read mapfile readarray"({ args, scope, stdin }) {
    for (const { text } of readOptions(args, "d n N p u").operands)
      scope.variables[text] = unknown(stdin.leaks);
    return NOTHING;
  },
  "source ."({ args: [file = NOTHING], scope, shell }) {
    markSourced(scope, shell.files.leaksWhenRead(file, scope.cwd));
    if (scope.tracing) shell.print(scope.sourced ?? []);
    return NOTHING;
  },
  "cd pushd"({ args, scope, shell }) {
    const { text } = readOptions(args).operands[0] ?? shell.variable("HOME", scope) ?? unknown();
    scope.cwd = resolve(scope.cwd, text === "-" ? `/${UNKNOWN}` : text);
    if (scope.cwd.length > MAX_PATH) scope.cwd = `/${UNKNOWN}`;
    return NOTHING;
  },
  popd({ scope }) {
    scope.cwd = `/${UNKNOWN}`;
    return NOTHING;
  },
  pwd: ({ scope }) => plain(scope.cwd),
});
