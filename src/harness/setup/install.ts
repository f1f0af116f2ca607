// Adds the parts of a harness's set-up to a site, and takes them out again.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { WardenError } from "../../model/errors.js";
import { filesIn, realPath } from "../../os/paths.js";
import {
  addBlock,
  CURRENT,
  findBlock,
  mentionsBlock,
  removeBlock,
  upgradeBlock,
} from "../block/block.js";
import type { Harness, SetupFiles } from "../harness.js";
import { HARNESSES } from "../harnesses.js";
import { PLUGIN_HEADER, PROMPT_HOOK } from "../opencode/hook-plugin.js";
import type { Launcher } from "./hook-command.js";
import { hasHook, installHook, type PartState, removeHook } from "./hook-entry.js";
import { JsonFile } from "./json-file.js";
import type { PendingFiles } from "./pending-files.js";
import type { EditableTarget } from "./target.js";
import { formatOf, VARIABLE } from "../codex/agent-id.js";

/** In a JSON settings file. */
const VARIABLE_PATH = ["env", VARIABLE];

/** One part of a harness's set-up, and the state that it was found in. */
export interface SetupStep {
  harness: string;
  part: "instructions" | "hook" | "variable";
  file: string;
  state: PartState;
}

/** A file that set-up made for one harness is no sign of another. */
export function detectHarnesses(site: EditableTarget): Harness[] {
  const isOurs = (file: string): boolean =>
    /^<!-- warden:begin [^\n]* original=absent -->[^]*<!-- warden:end -->\s*$/.test(
      site.text(file) ?? "",
    );
  return HARNESSES.filter((harness) =>
    harness.layout(site).signs.some((sign) => existsSync(sign) && !isOurs(sign)),
  );
}

function instructionFile({ instructions }: SetupFiles, site: EditableTarget): string | undefined {
  return (
    instructions.find((file) => mentionsBlock(site.text(file))) ??
    instructions.find((file) => site.text(file) !== undefined) ??
    instructions[0]
  );
}

/** A block that several harnesses share is reported for each as the first one found it. */
export function installAll(
  harnesses: readonly Harness[],
  site: EditableTarget,
  launcher: Launcher,
): SetupStep[] {
  const firstStates = new Map<string, PartState>();
  return harnesses
    .flatMap((harness) => installHarness(harness, site, launcher.command(harness)))
    .map((step) => {
      const key = `${step.part} ${realPath(step.file)}`;
      const state = firstStates.get(key) ?? step.state;
      firstStates.set(key, state);
      return { ...step, state };
    });
}

/** Plans one harness's set-up in the site's changes. */
export function installHarness(
  harness: Harness,
  site: EditableTarget,
  hookCommand: string,
): SetupStep[] {
  const { name, header = {} } = harness;
  const { changes } = site;
  const layout = harness.layout(site);
  const { hookFile, variableFile } = layout;
  const steps: SetupStep[] = [];
  const record = (part: SetupStep["part"], file: string, state: PartState): void =>
    void steps.push({ harness: name, part, file, state });

  const target = instructionFile(layout, site);
  if (target !== undefined) record("instructions", target, installBlock(site, target));

  const hook = harness.hook(hookCommand, site);
  if (typeof hook === "string") {
    record("hook", hookFile, installPlugin(changes, hookFile, hook));
    return steps;
  }
  const settings = new JsonFile(changes, hookFile);
  if (!hasHook(settings, harness)) {
    changes.preexisting.forget(hookFile);
    for (const path of [VARIABLE_PATH, ...Object.keys(header).map((key) => [key])])
      if (settings.get(path) !== undefined) changes.preexisting.note(hookFile, path.join("."));
  }
  record("hook", hookFile, installHook(settings, harness, hook));

  if (variableFile === hookFile) record("variable", hookFile, addVariableToJson(settings, name));
  else if (variableFile)
    record("variable", variableFile, addVariableToFile(changes, variableFile, name));
  return steps;
}

function installPlugin(changes: PendingFiles, file: string, source: string): PartState {
  const text = changes.read(file, "utf8");
  if (text?.replaceAll("\r\n", "\n") === source) return "current";
  if (text !== undefined && !text.startsWith(PLUGIN_HEADER))
    throw new WardenError("guard", `${file} is a plugin that warden did not write`, "rename it");
  changes.write(file, source, "utf8");
  if (text === undefined) return "missing";
  return text.includes(PROMPT_HOOK) ? "altered" : "old";
}

function installBlock(site: EditableTarget, file: string): PartState {
  const text = site.changes.read(file, "latin1");
  if (text === undefined) checkHidesNothing(site, file);
  const block = findBlock(text ?? "", file);
  if (block?.version === CURRENT.version) return "current";
  site.changes.write(file, block ? upgradeBlock(block) : addBlock(text), "latin1");
  return block ? "old" : "missing";
}

/** OpenCode reads CLAUDE.md only where there is no AGENTS.md. */
function checkHidesNothing({ root, user }: EditableTarget, file: string): void {
  const usesOpenCode = filesIn(root, ".opencode", "opencode.json", "opencode.jsonc").some(
    existsSync,
  );
  if (
    user ||
    !usesOpenCode ||
    basename(file) !== "AGENTS.md" ||
    !existsSync(join(root, "CLAUDE.md"))
  )
    return;
  const hint = "make them one file with `ln -s CLAUDE.md AGENTS.md`, and run this again";
  throw new WardenError("guard", `a new ${file} would hide CLAUDE.md from OpenCode`, hint);
}

function addVariableToJson(settings: JsonFile, id: string): PartState {
  if (settings.get(VARIABLE_PATH) !== undefined) return "current";
  settings.add(VARIABLE_PATH, id);
  return "missing";
}

function addVariableToFile(changes: PendingFiles, file: string, id: string): PartState {
  const text = changes.read(file, "utf8");
  const result = formatOf(file).add(text ?? "", id, file);
  if (result === text) return "current";
  changes.preexisting.forget(file);
  if (text === "") changes.preexisting.note(file, "file");
  changes.write(file, result, "utf8");
  return "missing";
}

/** Plans the removal of these harnesses' set-up in the site's changes. Returns the parts that were there. */
export function uninstall(harnesses: readonly Harness[], site: EditableTarget): SetupStep[] {
  const { changes } = site;
  const stillRead = HARNESSES.filter(
    (other) =>
      !harnesses.includes(other) && (hasPlugin(other, site) || settingsWithHook(other, site)),
  )
    .flatMap((other) => instructionFile(other.layout(site), site) ?? [])
    .map(realPath);
  // Removing one file changes which others a harness reads, so look first.
  const layouts = harnesses.map((harness) => ({ harness, ...harness.layout(site) }));
  return layouts.flatMap(
    ({ harness, instructions, hiddenInstructions = [], hookFile, variableFile }) => {
      const steps: SetupStep[] = [];
      const removed = (part: SetupStep["part"], file: string): void =>
        void steps.push({ harness: harness.name, part, file, state: "current" });

      for (const file of [...instructions, ...hiddenInstructions]) {
        if (!mentionsBlock(site.text(file)) || stillRead.includes(realPath(file))) continue;
        const block = findBlock(changes.read(file, "latin1") ?? "", file);
        if (block) changes.write(file, removeBlock(block), "latin1");
        removed("instructions", file);
      }

      if (hasPlugin(harness, site)) {
        changes.write(hookFile, undefined, "utf8");
        removed("hook", hookFile);
      }
      const settings = settingsWithHook(harness, site);
      if (settings) {
        const isOurs = (...path: string[]): boolean =>
          changes.preexisting.take(hookFile, path.join(".")) === undefined;
        removeHook(settings, harness);
        removed("hook", hookFile);
        if (
          variableFile === hookFile &&
          isOurs(...VARIABLE_PATH) &&
          settings.get(VARIABLE_PATH) === harness.name
        ) {
          settings.remove(VARIABLE_PATH);
          removed("variable", hookFile);
        }
        for (const key of Object.keys(harness.header ?? {}))
          if (isOurs(key) && Object.keys(settings.get([]) ?? {}).length === 1)
            settings.remove([key]);
      }

      if (
        variableFile &&
        variableFile !== hookFile &&
        site.text(variableFile)?.includes(VARIABLE)
      ) {
        const text = changes.read(variableFile, "utf8") ?? "";
        const rest = formatOf(variableFile).remove(text, harness.name, variableFile);
        changes.write(variableFile, rest || changes.preexisting.take(variableFile, "file"), "utf8");
        if (rest !== text) removed("variable", variableFile);
      }
      return steps;
    },
  );
}

function hasPlugin(harness: Harness, site: EditableTarget): boolean {
  return site.text(harness.layout(site).hookFile)?.startsWith(PLUGIN_HEADER) === true;
}

/** A broken file that never had the hook is no obstacle. */
function settingsWithHook(harness: Harness, site: EditableTarget): JsonFile | undefined {
  const { hookFile } = harness.layout(site);
  if (!hookFile.endsWith(".json") || !site.text(hookFile)?.includes(` hook ${harness.name}`))
    return undefined;
  const settings = new JsonFile(site.changes, hookFile);
  return hasHook(settings, harness) ? settings : undefined;
}
