// Points editors' settings at the launchers, and back. A setting of the person's own is never replaced.
import { basename } from "node:path";
import { explain, WardenError } from "../../model/errors.js";
import { attempt } from "../../os/attempt.js";
import { which } from "../../os/which.js";
import { shellWord } from "../../text/text.js";
import type { FilteredHarness } from "../harness.js";
import { filteredHarness } from "../harnesses.js";
import { isTable, type Table } from "../routes/settings.js";
import { JsonFile } from "../setup/json-file.js";
import { type EditorFile, findEditorFiles, hasJetBrains } from "./editors.js";
import { IN_HOME, pathWithoutLaunchers } from "./folder.js";
import { launcherPath, PROGRAM_VARIABLE, wrapperPath } from "./launcher.js";
import { ALL, type Plan, requireWritable, type Step } from "./part.js";

const AGENTS = "agent_servers";

/** Also one that was written in another home folder, and came with the settings. */
const isOurs = (value: unknown): boolean => typeof value === "string" && value.includes(IN_HOME);

/** `earlier` are the files that an earlier run edited. */
export function planEditors(plan: Plan, earlier: readonly string[]): Step[] {
  const found = findEditorFiles(plan);
  const moved = earlier
    .filter((file) => file.endsWith(".json") && !found.some((each) => each.file === file))
    .map((file) => ({ editor: "editor", file }));
  if (hasJetBrains(plan) && plan.harnesses.length > 0)
    plan.warn(
      "in JetBrains, leave the plugin's \"Claude command\" as `claude`. Agents from AI Assistant's own list have no setting for a launcher, and start no session",
    );
  return [...found, ...moved].flatMap((target) => planFile(plan, target));
}

function planFile(plan: Plan, target: EditorFile): Step[] {
  const { changes } = plan;
  const { editor, file } = target;
  const before = attempt(() => changes.read(file, "latin1"));
  if (plan.harnesses.length === 0 && !isOurs(before)) return [];
  try {
    const steps = new EditorSettings(plan, target).update();
    if (changes.read(file, "latin1") !== before) requireWritable(file);
    return steps;
  } catch (error) {
    const { message, hint } = explain(error);
    // The editor could start no agent once its launcher is gone.
    if (ALL.some((each) => !plan.harnesses.includes(each) && namesLauncher(before, each)))
      throw new WardenError("guard", `${message}; no file was changed`, hint);
    attempt(() => changes.write(file, before, "latin1"));
    plan.warn(`${editor} was not set up, since ${message}: ${hint}`);
    return [{ part: editor, file, state: "blocked" }];
  }
}

function namesLauncher(text: string | undefined, harness: FilteredHarness): boolean {
  return [launcherPath, wrapperPath].some((pathOf) => text?.includes(pathOf(IN_HOME, harness)));
}

class EditorSettings {
  readonly #json: JsonFile;
  readonly #steps: Step[] = [];

  constructor(
    private readonly plan: Plan,
    private readonly target: EditorFile,
  ) {
    this.#json = new JsonFile(plan.changes, target.file);
  }

  update(): Step[] {
    for (const harness of ALL) this.#extension(harness);
    const agents = this.#json.get([AGENTS]);
    for (const [name, agent] of Object.entries(isTable(agents) ? agents : {}))
      if (isTable(agent)) this.#agent(name, agent);
    return this.#steps;
  }

  #extension(harness: FilteredHarness): void {
    const { vsCode } = harness.session.launch;
    if (!vsCode) return;
    const { extension, setting, passesProgram } = vsCode;
    const { folder } = this.plan;
    const { extensions } = this.target;
    const path = [setting];
    if (!extensions && !isOurs(this.#json.get(path))) return;
    if (passesProgram) this.#point(path, harness, wrapperPath(folder, harness));
    // This replaces the extension's own copy, so it is not set ahead of time.
    else if (isOurs(this.#json.get(path)) || extensions?.some((name) => name.startsWith(extension)))
      this.#pointAtInstalled(path, harness);
  }

  #agent(name: string, { command, args }: Table): void {
    const path = [AGENTS, name];
    const direct = typeof command === "string" && filteredHarness(basename(command));
    if (direct) {
      this.#command(path, command, direct);
      return;
    }
    // An agent from Zed's registry has only its name.
    const words = command === undefined ? name : JSON.stringify([command, args]);
    for (const harness of ALL) {
      const { acpAdapter } = harness.session.launch;
      if (!acpAdapter?.name.test(words)) continue;
      this.#pointAtInstalled([...path, "env", acpAdapter.variable], harness);
      return;
    }
    if (this.plan.harnesses.length > 0 && !words.includes("warden"))
      this.#warn(
        path,
        "starts no session. Give it a launcher or `warden session --` as its command",
      );
  }

  /** The agent's own command moves to a variable, where both the launcher and `--remove` find it. */
  #command(agent: string[], command: string, harness: FilteredHarness): void {
    const path = [...agent, "command"];
    const kept = [...agent, "env", PROGRAM_VARIABLE];
    if (!this.plan.harnesses.includes(harness)) {
      if (!isOurs(command)) return;
      const original = this.#json.get(kept);
      this.#json.replace(path, typeof original === "string" ? original : harness.program);
      this.#json.remove(kept);
      this.#step(path, "unwanted");
      return;
    }
    const launcher = launcherPath(this.plan.folder, harness);
    if (!isOurs(command)) {
      this.#json.remove(kept);
      this.#json.add(kept, command);
    }
    this.#json.replace(path, launcher);
    if (command === launcher) this.#step(path, "current");
    else this.#step(path, isOurs(command) ? "old" : "missing");
  }

  #pointAtInstalled(path: string[], harness: FilteredHarness): void {
    const { env, home, folder, harnesses } = this.plan;
    const isInstalled = which(harness.program, { PATH: pathWithoutLaunchers(env.PATH) }, home);
    if (isInstalled || isOurs(this.#json.get(path)))
      this.#point(path, harness, launcherPath(folder, harness));
    else if (harnesses.includes(harness))
      this.#warn(
        path,
        `is not set, so the editor's own copy of ${harness.title} starts no session. Install ${harness.program}, and run this again`,
      );
  }

  #point(path: string[], harness: FilteredHarness, launcher: string): void {
    const value = this.#json.get(path);
    if (!this.plan.harnesses.includes(harness)) {
      if (!isOurs(value)) return;
      this.#json.remove(path);
      this.#step(path, "unwanted");
    } else if (value === undefined) {
      this.#json.add(path, launcher);
      this.#step(path, "missing");
    } else if (isOurs(value)) {
      this.#json.replace(path, launcher);
      this.#step(path, value === launcher ? "current" : "old");
    } else {
      const remedy = "Take it out and run this again, or have your wrapper end with:";
      this.#warn(path, `is your own, and stays. ${remedy}`, `exec ${shellWord(launcher)} "$@"`);
    }
  }

  #step(path: readonly string[], state: Step["state"]): void {
    const { editor, file } = this.target;
    this.#steps.push({ part: `${editor}: ${path.join(".")}`, file, state });
  }

  #warn(path: readonly string[], message: string, ...lines: string[]): void {
    this.plan.warn(`${path.join(".")} in ${this.target.file} ${message}`, ...lines);
  }
}
