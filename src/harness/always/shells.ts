// The line in each shell's start-up files that leads to the launchers.
import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { explain } from "../../model/errors.js";
import { attempt } from "../../os/attempt.js";
import { which } from "../../os/which.js";
import { ADDED_MARK } from "../harness-setup.js";
import { insertLine, removeLine } from "../lines.js";
import { IN_HOME } from "./folder.js";
import { type Plan, requireWritable, type Step } from "./part.js";

/** bash reads only the first of these that exists. */
const BASH_LOGIN = [".bash_profile", ".bash_login", ".profile"];
const ZSH_TIMEOUT_MS = 5000;

/** It does nothing on a machine that has your dotfiles and no launchers. */
function lineFor(file: string): string {
  const isFish = file.endsWith(".fish");
  const init = `"$HOME/${IN_HOME}/init.${isFish ? "fish" : "sh"}"`;
  return `test ! -r ${init} || ${isFish ? "source" : "."} ${init} ${ADDED_MARK} --always`;
}

function shellOf(file: string): string {
  if (file.endsWith(".fish")) return "fish";
  return basename(file) === ".zshenv" ? "zsh" : "bash";
}

/** `earlier` are the files that an earlier run edited. */
export async function planShells(plan: Plan, earlier: readonly string[]): Promise<Step[]> {
  const { env, home } = plan;
  const inHome = (name: string): string => join(home, name);
  const zshFolder = await findZshFolder(plan);
  const fishFolder = join(env.XDG_CONFIG_HOME || inHome(".config"), "fish");
  const has = (shell: string, sign: string): boolean =>
    basename(env.SHELL ?? "") === shell || !!which(shell, env, home) || existsSync(sign);
  const login = BASH_LOGIN.map(inHome).find(existsSync) ?? inHome(".profile");
  const bash = [inHome(".bashrc"), login];
  // Every zsh reads one of these two, by whether it inherits ZDOTDIR.
  const zsh = [inHome(".zshenv"), join(zshFolder, ".zshenv")];
  const fish = [join(fishFolder, "conf.d/warden.fish")];
  const inUse = [
    ...(has("bash", inHome(".bashrc")) ? bash : []),
    ...(has("zsh", join(zshFolder, ".zshrc")) ? zsh : []),
    ...(has("fish", fishFolder) ? fish : []),
  ];
  const known = [...bash, ...BASH_LOGIN.map(inHome), ...zsh, ...fish, ...earlier];
  const files = [...new Set(known)].filter((file) => !file.endsWith(".json"));
  if (plan.harnesses.length === 0) return files.flatMap((file) => removeFrom(plan, file));

  const own = [".bashrc", ".bash_aliases", ...BASH_LOGIN].map(inHome);
  for (const file of [...own, join(zshFolder, ".zshrc"), join(fishFolder, "config.fish")])
    warnOfAliases(plan, file);
  if (env.SHELL && !/^(bash|zsh|fish|sh|dash)$/.test(basename(env.SHELL)))
    plan.warn(
      `in ${basename(env.SHELL)}, put this first on PATH yourself:`,
      join(plan.folder, "bin"),
    );
  return files
    .filter((file) => inUse.includes(file) || hasLine(plan, file))
    .map((file) => addTo(plan, file));
}

/** ~/.zshenv may set ZDOTDIR, in any way that a script can. */
async function findZshFolder({ env, home }: Plan): Promise<string> {
  if (env.ZDOTDIR && isAbsolute(env.ZDOTDIR)) return env.ZDOTDIR;
  const zsh = which("zsh", env, home);
  if (!zsh) return home;
  const { startHelper } = await import("../../os/helper-programs.js");
  const options = { env, cwd: home, stdin: "ignore", timeout: ZSH_TIMEOUT_MS } as const;
  const { stdout } = await startHelper(zsh, ["-c", 'print -rl "" "=$ZDOTDIR"'], options);
  return /^=(\/.*)$/m.exec(stdout)?.[1] ?? home;
}

function hasLine({ changes }: Plan, file: string): boolean {
  return changes.peek(file)?.split(/\r?\n/).includes(lineFor(file)) ?? false;
}

function addTo(plan: Plan, file: string): Step {
  const { changes } = plan;
  const step = { part: shellOf(file), file };
  if (hasLine(plan, file)) return { ...step, state: "current" };
  const isDone = edit(plan, file, "add this line at its end", (text) => {
    if (text === "") changes.preexisting.note(file, "file");
    return insertLine(text ?? "", lineFor(file));
  });
  return { ...step, state: isDone ? "missing" : "blocked" };
}

function removeFrom(plan: Plan, file: string): Step[] {
  if (!hasLine(plan, file)) return [];
  const isDone = edit(plan, file, "this line now does nothing, and can go", (text = "") => {
    const rest = removeLine(text, lineFor(file));
    return plan.changes.preexisting.take(file, "file") === "" ? rest : rest || undefined;
  });
  return [{ part: shellOf(file), file, state: isDone ? "unwanted" : "blocked" }];
}

/** A file that cannot be changed, as a dotfile manager's may not, is left to the person. */
function edit(
  plan: Plan,
  file: string,
  byHand: string,
  change: (text: string | undefined) => string | undefined,
): boolean {
  const { changes } = plan;
  const before = attempt(() => changes.read(file, "latin1"));
  try {
    requireWritable(file);
    changes.write(file, change(changes.read(file, "latin1")), "latin1");
    return true;
  } catch (error) {
    if (before !== undefined) changes.write(file, before, "latin1");
    plan.warn(`${explain(error).message}; ${byHand}:`, lineFor(file));
    return false;
  }
}

/** An alias may hold a key, so only its place is given. */
function warnOfAliases(plan: Plan, file: string): void {
  const programs = plan.harnesses.map(({ program }) => program).join("|");
  const byPath = new RegExp(
    `^\\s*(alias|abbr)\\s(?!.*warden).*bin/(${programs})\\b|^\\s*alias\\s+(${programs})[= ](?!.*warden).*(/\\3\\b|npx )`,
  );
  for (const [at, line] of (plan.changes.peek(file) ?? "").split("\n").entries())
    if (byPath.test(line))
      plan.warn(
        `the alias at ${file}:${at + 1} goes past the launcher, so it starts no session. Have it use the harness's bare name`,
      );
}
