import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { WardenError } from "../../model/errors.js";
import { filesIn, realPath } from "../../os/paths.js";
import { addBlock, CURRENT, findBlock, mentionsBlock, upgradeBlock } from "../block/block.js";
import type { Harness, Layout } from "../harness.js";
import { HARNESSES } from "../harnesses/index.js";
import type { Launcher } from "./hook-command.js";
import { hasHook, installHook, type State } from "./hook-entry.js";
import { JsonFile } from "./json-file.js";
import type { PendingFiles } from "./pending-files.js";
import type { Site } from "./place.js";
import { dotenvFormat, tomlFormat, VARIABLE, type VariableFormat } from "./variable.js";

/** One part of a harness's set-up, and the state that it was found in. */
export interface SetupStep {
  harness: string;
  part: "instructions" | "hook" | "variable";
  file: string;
  state: State;
}

/** A file that set-up made for one harness is no sign of another. */
export function detectHarnesses(site: Site): Harness[] {
  const isOurs = (file: string): boolean =>
    /^<!-- warden:begin [^\n]* original=absent -->[^]*<!-- warden:end -->\s*$/.test(site.text(file) ?? "");
  return HARNESSES.filter((harness) =>
    harness.layout(site).signs.some((sign) => existsSync(sign) && !isOurs(sign)),
  );
}

export function instructionFile({ instructions }: Layout, site: Site): string | undefined {
  return (
    instructions.find((file) => mentionsBlock(site.text(file))) ??
    instructions.find((file) => site.text(file) !== undefined) ??
    instructions[0]
  );
}

export function formatOf(variableFile: string): VariableFormat {
  return variableFile.endsWith(".toml") ? tomlFormat : dotenvFormat;
}

/** A block that several harnesses share is reported for each as the first one found it. */
export function installAll(harnesses: readonly Harness[], site: Site, launcher: Launcher): SetupStep[] {
  const steps = harnesses.flatMap((harness) => install(harness, site, launcher.command(harness)));
  return steps.map((step) => {
    const first = steps.find(
      ({ part, file }) => part === step.part && realPath(file) === realPath(step.file),
    );
    return { ...step, state: (first ?? step).state };
  });
}

/** Plans one harness's set-up in the site's changes. */
export function install(harness: Harness, site: Site, hookCommand: string): SetupStep[] {
  const { name, header = {} } = harness;
  const { changes } = site;
  const layout = harness.layout(site);
  const { hookFile, variableFile } = layout;
  const steps: SetupStep[] = [];
  const target = instructionFile(layout, site);
  if (target !== undefined)
    steps.push({ harness: name, part: "instructions", file: target, state: installBlock(site, target) });

  const settings = new JsonFile(changes, hookFile);
  if (!hasHook(settings, harness)) {
    changes.preexisting.forget(hookFile);
    for (const path of [["env", VARIABLE], ...Object.keys(header).map((key) => [key])])
      if (settings.get(path) !== undefined) changes.preexisting.note(hookFile, path.join("."));
  }
  steps.push({
    harness: name,
    part: "hook",
    file: hookFile,
    state: installHook(settings, harness, hookCommand),
  });

  if (variableFile === undefined) return steps;
  const added =
    variableFile === hookFile ? addToSettings(settings, name) : addToFile(changes, variableFile, name);
  return [
    ...steps,
    { harness: name, part: "variable", file: variableFile, state: added ? "missing" : "current" },
  ];
}

function installBlock(site: Site, file: string): State {
  const text = site.changes.read(file, "latin1");
  if (text === undefined) checkHidesNothing(site, file);
  const block = findBlock(text ?? "", file);
  if (block?.version === CURRENT.version) return "current";
  site.changes.write(file, block ? upgradeBlock(block) : addBlock(text), "latin1");
  return block ? "old" : "missing";
}

/** OpenCode reads CLAUDE.md only where there is no AGENTS.md. */
function checkHidesNothing({ root, user }: Site, file: string): void {
  const usesOpenCode = filesIn(root, ".opencode", "opencode.json", "opencode.jsonc").some((sign) =>
    existsSync(sign),
  );
  if (user || !usesOpenCode || basename(file) !== "AGENTS.md" || !existsSync(join(root, "CLAUDE.md"))) return;
  const hint = "make them one file with `ln -s CLAUDE.md AGENTS.md`, and run this again";
  throw new WardenError("guard", `a new ${file} would hide CLAUDE.md from OpenCode`, hint);
}

function addToSettings(settings: JsonFile, id: string): boolean {
  const isMissing = settings.get(["env", VARIABLE]) === undefined;
  if (isMissing) settings.add(["env", VARIABLE], id);
  return isMissing;
}

function addToFile(changes: PendingFiles, file: string, id: string): boolean {
  const text = changes.read(file, "utf8");
  const result = formatOf(file).add(text ?? "", id, file);
  if (result === text) return false;
  changes.preexisting.forget(file);
  if (text === "") changes.preexisting.note(file, "file");
  changes.write(file, result, "utf8");
  return true;
}
