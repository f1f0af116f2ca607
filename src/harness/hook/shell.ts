import { basename, resolve } from "node:path";
import {
  type Assignment,
  type Command,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { OTHER_PROGRAM, printedBy } from "../../credentials/commands.js";
import { expandHome } from "../../credentials/path-patterns.js";
import type { Finding, Leak } from "../../model/shell/hook-finding.js";
import { pipeRoleOf, teeFiles } from "../../model/shell/pipe-readers.js";
import { type Env } from "../../os/folders.js";
import { filteredHarness } from "../harnesses.js";
import { assign, ENVIRONMENT, listVariables, lookUp, OTHER_ENVIRONMENT } from "./environment.js";
import { Expander } from "./expand.js";
import { FILE_PRINTERS } from "./file-printers.js";
import { git } from "./git.js";
import type { GuardedFiles } from "./guarded-files.js";
import { INTERPRETERS } from "./interpreters.js";
import { jq } from "./jq.js";
import { readOptions } from "./options.js";
import { PRINTERS } from "./printers.js";
import { type Invocation, programTable, type Shell, type ShellState, subshell } from "./program.js";
import { SEARCHERS } from "./searchers.js";
import { Staging } from "./staging.js";
import { STORE_CLIENTS } from "./store-clients.js";
import {
  anyOf,
  concat,
  leaksOf,
  MAX_CHARACTERS,
  NOTHING,
  OR,
  plain,
  textsOf,
  TooComplex,
  unknown,
  UNKNOWN,
  type Value,
} from "./value.js";
import { otherProgram, WRAPPERS } from "./wrappers.js";

const PROGRAMS = new Map([
  ...ENVIRONMENT,
  ...FILE_PRINTERS,
  ...INTERPRETERS,
  ...PRINTERS,
  ...SEARCHERS,
  ...STORE_CLIENTS,
  ...WRAPPERS,
  ...programTable({ git, "jq gojq jaq yq": jq }),
]);
const MAX_DEPTH = 200;

/** The name under which the tables list a command. macOS ignores letter case, and has GNU's programs as `gcat` and `gsed`. */
function programName(command: string): string {
  const name = basename(command)
    .toLowerCase()
    .replace(/^(python|pip)[\d.]+$|^(dotenv)-cli$/, "$1$2");
  const isGnu = name.startsWith("g") && !PROGRAMS.has(name) && PROGRAMS.has(name.slice(1));
  return isGnu ? name.slice(1) : name;
}

/** Whether the command starts a harness other than through a session's shim, and so without its filter. */
function startsUnrouted(
  command: string,
  args: readonly string[],
  { harnessStart }: ShellState,
): boolean {
  const name = basename(command).replace(/-(code|cli|ai)$/, "");
  if (!filteredHarness(name) || ["--version", "--help"].includes(args.join())) return false;
  return harnessStart ? harnessStart === "unrouted" : command.includes("/");
}

/** What a command prints because that is its job. */
function printedOnPurpose(call: Invocation): Leak[] {
  const { program, args, shell, scope } = call;
  const names = PROGRAMS.has(program) ? [program] : [program, OTHER_PROGRAM];
  return [...printedBy(names, textsOf(args))].flatMap((kind): readonly Leak[] => {
    if (kind === "credential")
      return [{ rule: "credential-command", what: `a credential from ${program}` }];
    if (kind === "environment") return listVariables(call).leaks;
    const options = program === "dotenv" ? "e f file" : "env-file";
    const named = readOptions(args, options).values(options);
    return (named.length > 0 ? named : kind.split(" ").map(plain)).flatMap((file) =>
      shell.read(file, scope),
    );
  });
}

/** For masked output that the shell captures, or that is mixed with stderr. warden never cuts that short, so no warning is due. */
const withoutWarning = (output: Value): Value => ({ ...output, isMasked: false });

/** Walks a script's syntax tree. Every branch is taken, and a function's body counts as called. */
export class DryShell implements Shell {
  readonly findings: Finding[] = [];
  readonly staging: Staging;
  readonly #expand = new Expander(this, (node, scope) => this.run(node, subshell(scope), NOTHING));
  #charactersLeft = MAX_CHARACTERS;
  #depth = 0;

  constructor(
    readonly files: GuardedFiles,
    readonly env: Env,
  ) {
    this.staging = new Staging(env);
  }

  variable(name: string, scope: ShellState): Value | undefined {
    if (!name.includes(OR)) return lookUp(name, scope, this.env);
    return concat(name.split(OR).map((each) => lookUp(each, scope, this.env) ?? unknown()));
  }

  read(word: Value, scope: ShellState): Leak[] {
    const inFiles = word.text.split(OR).flatMap((path) => {
      const [, process] = /^\/proc\/(.+)\/environ$/.exec(resolve(scope.cwd, path)) ?? [];
      if (process)
        return process === "self" ? listVariables({ shell: this, scope }).leaks : OTHER_ENVIRONMENT;
      // A container is taken to hold the project's files, in some folder.
      const isAnywhere = scope.inContainer && !path.includes("/*");
      const text = isAnywhere ? `${UNKNOWN}/${basename(path)}` : expandHome(path, this.env);
      return this.files.leaksIn({ ...word, text }, scope.cwd, scope.globsDotFiles);
    });
    return [...word.leaks, ...inFiles];
  }

  write(file: Value, scope: ShellState, { text, leaks }: Value): void {
    if (/^\/dev\/(std|tty|fd\/)/.test(file.text)) this.print(leaks);
    else if (file.text !== "/dev/null") this.files.add(file, scope.cwd, leaks[0]);
    this.staging.noteWrite(resolve(scope.cwd, file.text), text);
  }

  print(leaks: readonly Leak[]): void {
    for (const leak of leaks) this.findings.push({ kind: "print", leak });
  }

  script(source: string, scope: ShellState, stdin: Value): Value {
    this.#charactersLeft -= source.length;
    if (this.#charactersLeft < 0) throw new TooComplex();
    return this.run(parse(source), scope, stdin);
  }

  command([name, ...args]: readonly Value[], scope: ShellState, stdin: Value): Value {
    if (!name) return stdin;
    // "command not found" quotes the name.
    this.print(scope.tracing ? leaksOf([name, ...args]) : name.leaks);
    const program = programName(name.text);
    if (startsUnrouted(name.text, textsOf(args), scope))
      this.findings.push({ kind: "unrouted-harness", program });
    const call = { program, args, stdin, scope, shell: this };
    const output = this.nested(() => (PROGRAMS.get(program) ?? otherProgram)(call));
    const printed = printedOnPurpose(call);
    const result = printed.length > 0 ? unknown([...output.leaks, ...printed]) : output;
    if (!stdin.isMasked) return result;
    if (pipeRoleOf(textsOf([name, ...args])) === "program")
      this.findings.push({ kind: "piped-data" });
    return { ...result, isMasked: true };
  }

  private nested(work: () => Value): Value {
    this.#depth++;
    if (this.#depth > MAX_DEPTH) throw new TooComplex();
    const output = work();
    this.#depth--;
    return output;
  }

  private run(node: SyntaxNode, scope: ShellState, stdin: Value): Value {
    switch (node.type) {
      case "Script":
        // Other syntax errors are left to the shell, which may be zsh: the parser keeps what it can.
        if (node.errors?.some(({ message }) => message.includes("nesting depth")))
          throw new TooComplex();
        return this.nested(() => this.children(node, scope, stdin));
      case "Command":
        return this.simpleCommand(node, scope, stdin);
      case "Pipeline": {
        let piped = stdin;
        for (const [at, command] of node.commands.entries()) {
          if (node.operators[at - 1] === "|&") piped = withoutWarning(piped);
          piped = this.run(command, node.commands.length > 1 ? subshell(scope) : scope, piped);
        }
        return piped;
      }
      case "Redirected":
        return this.redirected(node.redirects, scope, stdin, (input) =>
          this.run(node.command, scope, input),
        );
      case "Subshell":
        return this.run(node.body, subshell(scope), stdin);
      case "For": {
        const words = (node.wordlist ?? []).flatMap((word) => this.#expand.fields(word, scope));
        scope.variables[node.name.value] = words.length === 1 ? words[0] : anyOf(words);
        return this.run(node.body, scope, stdin);
      }
      case "CommandExpansion":
      case "ArithmeticCommandExpansion":
        // Within a test or a case word, where the output is not printed.
        if (node.script) this.run(node.script, subshell(scope), NOTHING);
        return NOTHING;
      default:
        return this.children(node, scope, stdin);
    }
  }

  private children(node: SyntaxNode, scope: ShellState, stdin: Value): Value {
    const outputs: Value[] = [];
    forEachChild(node, (child) => outputs.push(this.run(child, scope, stdin)));
    return concat(outputs);
  }

  private simpleCommand(node: Command, scope: ShellState, stdin: Value): Value {
    const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((arg) =>
      arg.type === "Word" ? this.#expand.fields(arg, scope) : [this.assignment(arg, scope)],
    );
    const assignments = node.prefix.filter((item) => item.type === "Assignment");
    // What `IFS= read line` reads stays in this shell.
    const inner =
      node.name && assignments.some(({ name }) => name !== "IFS") ? subshell(scope) : scope;
    for (const assignment of assignments) assign(this, inner, this.assignment(assignment, scope));
    // With no command, as in $(<file), the output is the redirected input.
    const input = node.name ? stdin : NOTHING;
    const copies = input.isMasked && teeFiles(textsOf(words)).length > 0;
    return this.redirected(
      node.redirects,
      scope,
      input,
      (from) => this.command(words, inner, from),
      copies,
    );
  }

  private assignment({ name, value, append }: Assignment, scope: ShellState): Value {
    const words = (value.type === "Word" ? [value] : value.elements).map((word) =>
      this.#expand.word(word, scope),
    );
    const isSimple = value.type === "Word" && !append;
    return concat([plain(`${name}=`), isSimple ? concat(words) : unknown(leaksOf(words))]);
  }

  private redirected(
    redirects: readonly Redirection[],
    scope: ShellState,
    stdin: Value,
    work: (stdin: Value) => Value,
    copiesToFile = false,
  ): Value {
    let input = stdin;
    let destination: Value | undefined;
    let hasErrors = false;
    for (const redirect of redirects) {
      if (redirect.type === "HereDoc") {
        const { parts, text } = redirect.body;
        input = parts ? withoutWarning(this.#expand.parts(parts, scope)) : plain(text);
        continue;
      }
      const { operator, descriptor } = redirect;
      const target = redirect.target ? this.#expand.word(redirect.target, scope) : NOTHING;
      if (operator === ">&" && target.text === "1") hasErrors = true;
      if (operator === "<<<") input = withoutWarning(target);
      else if (operator === "<") input = unknown(this.read(target, scope));
      else if (operator.startsWith("<")) continue;
      else if (descriptor && !(descriptor.type === "FileDescriptor" && descriptor.value === 1))
        continue;
      else if (operator === ">&")
        destination = { ...target, text: target.text.replace(/^\d$/, "/dev/fd/$&") };
      else destination = target;
    }
    const output = work(input);
    if (destination) this.write(destination, scope, output);
    const isToFile = destination !== undefined && !destination.text.startsWith("/dev/");
    const isKept = isToFile || (copiesToFile && destination?.text === "/dev/null");
    if (input.isMasked && isKept) this.findings.push({ kind: "piped-data" });
    if (destination) return NOTHING;
    return hasErrors && !input.isMasked ? withoutWarning(output) : output;
  }
}
