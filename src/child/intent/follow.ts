// Follows a command through wrappers, shells and scripts, to learn which modes it is for. It runs nothing.
import { basename, resolve } from "node:path";
import { escapeRegExp } from "../../text/text.js";
import { readSmallFile } from "../../os/small-file.js";
import { fromOperand, operandsOf, valuesOf } from "./arguments.js";
import {
  BUILD,
  DEV,
  MODE_VARIABLE,
  PURPOSE_OPTIONS,
  PURPOSES,
  TAKES_TASK,
  TAKES_TASKS,
  TASK_NAMES,
  TEST,
  WRAPPERS,
} from "./programs.js";
import { branchesOnArguments, commandsIn } from "./script.js";
import { makeTargets, nearestPackage, type Package, workspacePackages } from "./tasks.js";

/** Stands among the modes for a step whose purpose is not known. */
const UNKNOWN = "";
const MAX_STEPS = 2000;
const VERSION_OR_EXTENSION = /(?<=.)@.*|\.([cm]?js|py|phar)$|(?<=^python)[\d.]+$/;
const SHELL = /^(ba|z|da|k)?sh$/;

interface TaskContext {
  cwd: string;
  /** From a variable such as NODE_ENV, or from `--env-file`. */
  stated?: string;
  /** The tasks that are being followed, since one may call itself. */
  within: readonly string[];
}

export class Follower {
  /** Every command that was met. */
  readonly steps: (readonly string[])[] = [];

  /** `modeNamed` gives the mode that a word stands for, if the project has it. */
  constructor(private readonly modeNamed: (word: string | undefined) => string | undefined) {}

  intentOf(command: readonly string[], cwd: string): Promise<Set<string>> {
    const modes = this.command(command, { cwd, within: [] });
    return Promise.resolve(new Set(modes.flatMap((mode) => this.modeNamed(mode) ?? [])));
  }

  private command(words: readonly string[], scope: TaskContext): string[] {
    const [first, ...args] = words;
    if (first === undefined || !this.takeStep(words)) return [];
    if (/^\w+=/.test(first)) return this.command(args, this.withAssignment(first, scope));
    const program = basename(first).replace(VERSION_OR_EXTENSION, "");
    const operands = operandsOf(program, args);
    const line = [program, ...operands].join(" ");
    const byOption = PURPOSE_OPTIONS.find(
      ([name, option]) => name.test(program) && args.some((arg) => option.test(arg)),
    );
    const inner = { ...scope, stated: this.modeOfLoader(program, args) ?? scope.stated };

    const started = byOption ? undefined : this.startedBy(program, words, line, inner);
    if (started) return started;
    const [option] = valuesOf(args, /^(--mode|--env|--environment|--node-env|-e)$/).slice(-1);
    const named = this.modeNamed(option);
    if (named) return [named];
    const modes = byOption ? [byOption[2]] : purposeOf(line, operands);
    if (inner.stated === undefined) return modes;
    // Test runners choose their own mode, whatever a variable says.
    return modes.includes(TEST) ? [TEST, inner.stated] : [inner.stated];
  }

  /** Undefined unless the program's job is to start others. */
  private startedBy(
    program: string,
    words: readonly string[],
    line: string,
    scope: TaskContext,
  ): string[] | undefined {
    const [first = "", ...args] = words;
    const operands = operandsOf(program, args);
    const wrapper = WRAPPERS.exec(line)?.[0].trim();
    const [script] = valuesOf(args, /^(-[a-z]*c|--call|-x|--exec)$/);
    if (script !== undefined) {
      if (program === "nodemon") return asTask("dev", this.script(script, scope));
      if (program === "npx" || SHELL.test(program)) return this.script(script, scope);
    }
    if (program.endsWith(".sh")) return this.scriptFile(first, scope);
    if (SHELL.test(program))
      return this.scriptFile(args.find((arg) => !arg.startsWith("-")) ?? "", scope);
    if (wrapper)
      return operands.length > 0 ? this.wrapped(program, wrapper, args, scope) : undefined;
    switch (program) {
      case "npm":
      case "pnpm":
      case "yarn":
      case "bun":
        return this.packageManager(program, args, scope);
      case "make":
      case "gmake":
        return this.make(args, scope);
      case "turbo":
      case "lerna":
      case "nx": {
        const packages = workspacePackages(scope.cwd, valuesOf(args, /^(--filter|-F|--scope)$/));
        const tasks = [...operands, ...valuesOf(args, /^--targets?$/)].filter(
          (word) => !/^run(-many)?$/.test(word),
        );
        return tasks.flatMap((task) =>
          this.packageScript(packages, task.replace(/.*#/, ""), [], scope),
        );
      }
      case "run-s":
      case "run-p":
      case "npm-run-all":
        return operands.flatMap((pattern) => this.scriptsLike(pattern, scope));
      case "concurrently":
        return operands.flatMap((text) => {
          const [, pattern] = /^(?:p?npm|yarn|bun):(\S+)/.exec(text) ?? [];
          return pattern ? this.scriptsLike(pattern, scope) : this.script(text, scope);
        });
      case "cross-env-shell":
        return this.script(args.join(" "), scope);
      default:
        return undefined;
    }
  }

  private scriptFile(path: string, scope: TaskContext): string[] {
    const file = resolve(scope.cwd, path);
    return this.once(`file ${basename(file)}`, scope, (inner) =>
      this.script(readSmallFile(file), inner),
    );
  }

  /** `wrapper` is the words that start the real command, such as `bundle exec`. */
  private wrapped(program: string, wrapper: string, args: string[], scope: TaskContext): string[] {
    const named = program === "warden" && this.modeNamed(valuesOf(args, /^--env$/)[0]);
    if (named) return [named];
    const hasDashes = /^(warden|dotenvx?)$/.test(program) && args.includes("--");
    const rest = hasDashes
      ? args.slice(args.indexOf("--") + 1)
      : fromOperand(program, args, wrapper.split(" ").length - 1);
    return this.command(rest, scope);
  }

  /** As in `node --env-file=.env.test` and `dotenv -c test`. */
  private modeOfLoader(program: string, args: readonly string[]): string | undefined {
    const options = /^(dotenvx?|env-cmd)$/.test(program)
      ? /^(-[cef]|--env-file)$/
      : /^(--env-file(-if-exists)?|dotenv_config_path)$/;
    return valuesOf(args, options)
      .map((file) => this.modeNamed(file.replace(/.*\.env\.|\.local$/g, "")))
      .findLast(Boolean);
  }

  private withAssignment(word: string, scope: TaskContext): TaskContext {
    const [name = "", value] = word.split("=");
    return MODE_VARIABLE.test(name)
      ? { ...scope, stated: this.modeNamed(value) ?? scope.stated }
      : scope;
  }

  /** `extra` are arguments for its last command. */
  private script(text: string, outer: TaskContext, extra: readonly string[] = []): string[] {
    const commands = commandsIn(text);
    let scope = outer;
    const modes = commands.flatMap((words) => {
      const [name, ...args] = words;
      if (name === "cd") scope = { ...scope, cwd: resolve(scope.cwd, args[0] ?? "") };
      else if (name === "export") for (const arg of args) scope = this.withAssignment(arg, scope);
      else return this.command(words === commands.at(-1) ? [...words, ...extra] : words, scope);
      return [];
    });
    // Which branch will run is not known. With several modes, the caller asks the user to choose.
    return branchesOnArguments(text) && modes.some(Boolean) ? [...modes, DEV, TEST] : modes;
  }

  private packageManager(program: string, args: string[], outer: TaskContext): string[] {
    const own = args.slice(0, [...args, "--"].indexOf("--"));
    const scope = {
      ...outer,
      cwd: resolve(outer.cwd, ...valuesOf(own, /^(--prefix|-C|--dir|--cwd)$/)),
    };
    const filters = valuesOf(own, program === "npm" ? /^(-w|--workspace)$/ : /^(-F|--filter)$/);
    let rest = fromOperand(program, args, 0);
    const isForAll = own.some((arg) => /^(-r|--recursive|-ws|--workspaces|workspaces)$/.test(arg));
    if (rest[0] === "workspace") filters.push(rest[1] ?? "");
    if (/^workspaces?$/.test(rest[0] ?? "")) rest = fromOperand(program, rest, 2);
    if (/^(exec|x|dlx)$/.test(rest[0] ?? "")) return this.command(["npx", ...rest.slice(1)], scope);
    if (program === "bun" && rest[0] === "test") return [TEST];
    const isRun = /^run(-script)?$/.test(rest[0] ?? "");
    const [typed = "", ...extra] = isRun ? fromOperand(program, rest, 1) : rest;
    const name = !isRun && /^(t|tst|it|install-test)$/.test(typed) ? "test" : typed;
    const packages =
      isForAll || filters.length > 0
        ? workspacePackages(scope.cwd, filters)
        : nearestPackage(scope.cwd);
    const isScript = packages.some(({ scripts }) => scripts?.[name]);
    if (program === "npm") {
      if (!isRun && !/^(test|start|stop|restart)$/.test(name)) return [scope.stated ?? UNKNOWN];
      return this.packageScript(packages, name, args.slice(own.length + 1), scope);
    }
    // The others also start a package's program by its name.
    if (!isScript) return asTask(name, this.command([name, ...extra], scope));
    return this.packageScript(
      packages,
      name,
      extra.filter((arg) => arg !== "--"),
      scope,
    );
  }

  private packageScript(
    packages: Package[],
    name: string,
    extra: string[],
    scope: TaskContext,
  ): string[] {
    const modes = packages.flatMap(({ folder, scripts }) =>
      this.once(`script ${name}`, { ...scope, cwd: folder }, (inner) =>
        [`pre${name}`, name, `post${name}`].flatMap((key) => {
          const text = scripts?.[key];
          return typeof text === "string"
            ? this.script(text, inner, key === name ? extra : [])
            : [];
        }),
      ),
    );
    return asTask(name, modes);
  }

  private scriptsLike(pattern: string, scope: TaskContext): string[] {
    const packages = nearestPackage(scope.cwd);
    const fixedParts = pattern.replace(/ .*/, "").split(/\*+/);
    const like = new RegExp(`^${fixedParts.map(escapeRegExp).join(".*")}$`);
    const names = Object.keys(packages[0]?.scripts ?? {}).filter((name) => like.test(name));
    return names.flatMap((name) => this.packageScript(packages, name, [], scope));
  }

  private make(args: string[], outer: TaskContext): string[] {
    let scope = { ...outer, cwd: resolve(outer.cwd, ...valuesOf(args, /^(-C|--directory)$/)) };
    for (const arg of args) scope = this.withAssignment(arg, scope);
    const files = valuesOf(args, /^(-f|--file)$/);
    const targets = makeTargets(scope.cwd, files.length > 0 ? files : undefined);
    const follow = (name: string, from: TaskContext): string[] =>
      this.once(`make ${name}`, from, (inner) => {
        const { needs = [], recipe = [] } = targets.get(name) ?? {};
        const otherTargets = needs.filter((need) => targets.has(need));
        const before = otherTargets.flatMap((need) => follow(need, inner));
        const own = recipe.flatMap((line) => this.script(line, inner));
        return asTask(name, [...before, ...own]);
      });
    const goals = operandsOf("make", args).filter((word) => !/=|^\d+$/.test(word));
    const defaultGoal = [...targets.keys()].slice(0, 1);
    return (goals.length > 0 ? goals : defaultGoal).flatMap((goal) => follow(goal, scope));
  }

  private once(
    task: string,
    scope: TaskContext,
    follow: (scope: TaskContext) => string[],
  ): string[] {
    const id = `${scope.cwd} ${task}`;
    if (scope.within.includes(id) || !this.takeStep([task])) return [];
    return follow({ ...scope, within: [...scope.within, id] });
  }

  /** False once there have been too many. */
  private takeStep(words: readonly string[]): boolean {
    this.steps.push(words);
    return this.steps.length <= MAX_STEPS;
  }
}

function purposeOf(line: string, operands: readonly string[]): string[] {
  const known = PURPOSES.find(([pattern]) => pattern.test(line));
  if (known) return [known[1]];
  let tasks: readonly string[] = [];
  if (TAKES_TASKS.test(line)) tasks = operands;
  else if (TAKES_TASK.test(line)) tasks = operands.slice(0, 1);
  return [UNKNOWN, ...tasks.flatMap((task) => asTask(task, []))];
}

/**
 * The modes of a task, given those of its steps. The steps count for more than the name. The name stands
 * in for unknown steps, and replaces steps that only prepare the task, such as a build before a test.
 */
function asTask(name: string, modes: readonly string[]): string[] {
  const named = TASK_NAMES.find(([pattern]) => pattern.test(name))?.[1];
  const known = modes.filter((mode) => mode !== UNKNOWN);
  if (named === BUILD) return known.every((mode) => mode === TEST) ? [BUILD, ...known] : known;
  const isDoneHere = known.length === 0 || modes.some((mode) => mode === named || mode === UNKNOWN);
  if (!named || !isDoneHere) return [...modes];
  return [named, ...known.filter((mode) => mode !== BUILD && mode !== DEV)];
}
