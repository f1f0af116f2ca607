// The hook runs nothing. It follows where text would flow, and notes what would reach the transcript.
import type { Finding, Leak } from "../../model/hook-finding.js";
import type { GuardedFiles } from "./guarded-files.js";

/** Stands for text that only running the command would tell. */
export const UNKNOWN = "\0";

/** A word after expansion, or what a command reads or writes. */
export interface Value {
  text: string;
  leaks: readonly Leak[];
  /** Has wildcards or braces that the shell would expand. */
  pattern?: boolean;
}

export const plain = (text: string): Value => ({ text, leaks: [] });
export const unknown = (leaks: readonly Leak[] = []): Value => ({ text: UNKNOWN, leaks });
export const NOTHING = plain("");

export function leaksOf(values: readonly Value[]): Leak[] {
  return [...new Set(values.flatMap((value) => value.leaks))];
}

/** Far above what a model writes in one call. */
export const MAX_CHARACTERS = 4 * 1024 * 1024;

/** The command is past a limit, so it cannot be judged. */
export class TooComplex extends Error {}

export function concat(values: readonly Value[], separator = ""): Value {
  if (values.reduce((size, { text }) => size + text.length, 0) > MAX_CHARACTERS) throw new TooComplex();
  const text = values.map((value) => value.text).join(separator);
  return { text, leaks: leaksOf(values), pattern: values.some((value) => value.pattern) };
}

/** The state of one shell. */
export interface Scope {
  /** Set in the command itself; null for unset. Inherits from the parent shell's. */
  variables: Record<string, Value | null | undefined>;
  cwd: string;
  /** The harness's environment is gone. */
  cleared?: boolean;
  /** A variable that marks the caller as an agent is gone. */
  anonymous?: boolean;
  /** Secret files that were loaded into variables. */
  sourced?: readonly Leak[];
  /** `set -x` prints every argument. */
  tracing?: boolean;
}

export function subshell(scope: Scope): Scope {
  return { ...scope, variables: Object.create(scope.variables) as Scope["variables"] };
}

export interface Shell {
  readonly files: GuardedFiles;
  readonly findings: Finding[];
  /** Undefined when it is not known to be set. */
  variable(name: string, scope: Scope): Value | undefined;
  /** Each returns what would be written to stdout. */
  script(source: string, scope: Scope, stdin: Value): Value;
  command(words: readonly Value[], scope: Scope, stdin: Value): Value;
  /** Notes that these reach the transcript. */
  print(leaks: readonly Leak[]): void;
}

export interface Invocation {
  /** The name without its folder. */
  program: string;
  args: readonly Value[];
  stdin: Value;
  scope: Scope;
  shell: Shell;
}

/** What a program would write to stdout. */
export type Program = (call: Invocation) => Value;

/** A table of programs from names separated by spaces. */
export function programs(table: Record<string, Program>): [string, Program][] {
  return Object.entries(table).flatMap(([names, program]) =>
    names.split(" ").map((name): [string, Program] => [name, program]),
  );
}
