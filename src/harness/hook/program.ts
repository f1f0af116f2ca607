// What the stand-in for a program is given, and what it may ask of the shell.
import type { Finding, Leak } from "../../model/shell/hook-finding.js";
import type { Env } from "../../os/folders.js";
import type { GuardedFiles } from "./guarded-files.js";
import type { Staging } from "./staging.js";
import type { Value } from "./value.js";

/** The state of one shell. */
export interface ShellState {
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
  /** A wildcard also matches a leading dot, as in a harness's own tools. */
  globsDotFiles?: boolean;
  inContainer?: boolean;
  /** Whether a harness started here gets a session's filter. If absent, it does when started by its bare name. */
  harnessStart?: "routed" | "unrouted";
}

export function emptyScope(cwd: string): ShellState {
  return { cwd, variables: Object.create(null) as ShellState["variables"] };
}

export function subshell(scope: ShellState): ShellState {
  return { ...scope, variables: Object.create(scope.variables) as ShellState["variables"] };
}

export interface Shell {
  readonly files: GuardedFiles;
  readonly staging: Staging;
  readonly env: Env;
  readonly findings: Finding[];
  /** Undefined when it is not known to be set. */
  variable(name: string, scope: ShellState): Value | undefined;
  /** The secrets in a word that is read as a file. With `<(command)`, the word itself holds them. */
  read(word: Value, scope: ShellState): Leak[];
  /** Notes that this goes to a file, or by way of a device to the transcript. */
  write(file: Value, scope: ShellState, content: Value): void;
  /** Each returns what would be written to stdout. */
  script(source: string, scope: ShellState, stdin: Value): Value;
  command(words: readonly Value[], scope: ShellState, stdin: Value): Value;
  /** Notes that these reach the transcript. */
  print(leaks: readonly Leak[]): void;
}

export interface Invocation {
  /** The name without its folder. */
  program: string;
  args: readonly Value[];
  stdin: Value;
  scope: ShellState;
  shell: Shell;
}

/** What a program would write to stdout. */
export type Program = (call: Invocation) => Value;

/** A table of programs from names separated by spaces. */
export function programTable(table: Record<string, Program>): [string, Program][] {
  return Object.entries(table).flatMap(([names, program]) =>
    names.split(/\s+/).map((name): [string, Program] => [name, program]),
  );
}
