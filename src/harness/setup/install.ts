// Adds the parts of a harness's set-up to a target, and takes them out again.
import { existsSync } from "node:fs";
import { WardenError } from "../../model/errors.js";
import { realPath } from "../../os/paths.js";
import {
  addBlock,
  CURRENT,
  findBlock,
  mentionsBlock,
  removeBlock,
  upgradeBlock,
} from "../block/block.js";
import { AGENT_ID, type HookEntries, type HookPlugin, type SetupFiles } from "../harness-setup.js";
import type { HookCommand } from "./hook-command.js";
import { hasHook, installHook, type PartState, removeHook } from "./hook-entry.js";
import { JsonFile } from "./json-file.js";
import { PendingFiles } from "./pending-files.js";
import type { EditableTarget, Installer } from "./target.js";

/** In a JSON settings file. */
const VARIABLE_PATH = ["env", AGENT_ID];

const ONLY_THE_BLOCK = /^<!-- warden:begin [^\n]* original=absent -->[^]*<!-- warden:end -->\s*$/;

/** One part of a harness's set-up, and the state that it was found in. */
export interface SetupStep {
  harness: string;
  part: "instructions" | "hook" | "variable";
  file: string;
  state: PartState;
}

type Part = Pick<SetupStep, "part" | "file">;

/** A file that set-up made for one harness is no sign of another. */
export function detectHarnesses(target: EditableTarget): Installer[] {
  const isSign = (file: string): boolean =>
    existsSync(file) && !ONLY_THE_BLOCK.test(target.text(file) ?? "");
  return target.installers.filter((harness) => harness.files(target).signs.some(isSign));
}

function instructionFile({ instructions }: SetupFiles, target: EditableTarget): string | undefined {
  return (
    instructions.find((file) => mentionsBlock(target.text(file))) ??
    instructions.find((file) => target.text(file) !== undefined) ??
    instructions[0]
  );
}

/** A block that several harnesses share is reported for each as the first one found it. */
export function installAll(
  harnesses: readonly Installer[],
  target: EditableTarget,
  hookCommand: HookCommand,
): SetupStep[] {
  const firstStates = new Map<string, PartState>();
  return harnesses
    .flatMap((harness) => installHarness(harness, target, hookCommand.command(harness)))
    .map((step) => {
      const key = `${step.part} ${realPath(step.file)}`;
      const state = firstStates.get(key) ?? step.state;
      firstStates.set(key, state);
      return { ...step, state };
    });
}

/** Plans one harness's set-up in the target's changes. */
export function installHarness(
  harness: Installer,
  target: EditableTarget,
  command: string,
): SetupStep[] {
  const { name, hook } = harness;
  const { changes } = target;
  const files = harness.files(target);
  const { hookFile, variableFile } = files;
  const steps: SetupStep[] = [];
  const record = (part: SetupStep["part"], file: string, state: PartState): void => {
    steps.push({ harness: name, part, file, state });
  };

  const instructions = instructionFile(files, target);
  if (instructions) record("instructions", instructions, installBlock(target, instructions));

  if ("entries" in hook) {
    const settings = new JsonFile(changes, hookFile);
    if (!hasHook(settings, name, hook)) notePreexisting(changes, settings, hook);
    record("hook", hookFile, installHook(settings, name, hook, command));
  } else {
    record("hook", hookFile, installPlugin(changes, hookFile, hook, hook.text(command, target)));
  }

  if (variableFile) record("variable", variableFile, addVariable(harness, changes, variableFile));
  return steps;
}

/** So that removal leaves what the user had set before. */
function notePreexisting(
  { preexisting }: PendingFiles,
  settings: JsonFile,
  { header = {} }: HookEntries,
): void {
  preexisting.forget(settings.file);
  for (const path of [VARIABLE_PATH, ...Object.keys(header).map((key) => [key])])
    if (settings.get(path) !== undefined) preexisting.note(settings.file, path.join("."));
}

function installPlugin(
  changes: PendingFiles,
  file: string,
  plugin: HookPlugin,
  wanted: string,
): PartState {
  const text = changes.read(file, "utf8");
  if (text?.replaceAll("\r\n", "\n") === wanted) return "current";
  if (text !== undefined && !text.startsWith(plugin.firstLine))
    throw new WardenError("guard", `${file} is a plugin that warden did not write`, "rename it");
  changes.write(file, wanted, "utf8");
  if (text === undefined) return "missing";
  return plugin.isFromEarlierRelease(text) ? "old" : "altered";
}

function installBlock(target: EditableTarget, file: string): PartState {
  const text = target.changes.read(file, "latin1");
  if (text === undefined)
    for (const harness of target.installers) harness.checkNewInstructions?.(file, target);
  const block = findBlock(text ?? "", file);
  if (block?.version === CURRENT.version) return "current";
  target.changes.write(file, block ? upgradeBlock(block) : addBlock(text), "latin1");
  return block ? "old" : "missing";
}

function addVariable(
  { name, variableFormat }: Installer,
  changes: PendingFiles,
  file: string,
): PartState {
  if (!variableFormat) {
    const settings = new JsonFile(changes, file);
    if (settings.get(VARIABLE_PATH) !== undefined) return "current";
    settings.add(VARIABLE_PATH, name);
    return "missing";
  }
  const text = changes.read(file, "utf8");
  const result = variableFormat.add(text ?? "", name, file);
  if (result === text) return "current";
  changes.preexisting.forget(file);
  if (text === "") changes.preexisting.note(file, "file");
  changes.write(file, result, "utf8");
  return "missing";
}

/** Plans the removal of these harnesses' set-up in the target's changes. Returns the parts that were there. */
export function uninstall(harnesses: readonly Installer[], target: EditableTarget): SetupStep[] {
  const stillRead = target.installers
    .filter((other) => !harnesses.includes(other) && isHooked(other, target))
    .flatMap((other) => instructionFile(other.files(target), target) ?? [])
    .map(realPath);
  // Removing one file changes which others a harness reads, so all are listed first.
  const listed = harnesses.map((harness) => ({ harness, files: harness.files(target) }));
  return listed.flatMap(({ harness, files }) => {
    const parts = [
      ...removeBlocks(target, files, stillRead),
      ...removeFromHookFile(harness, target, files),
      ...removeFromVariableFile(harness, target, files),
    ];
    return parts.map((part): SetupStep => ({ harness: harness.name, ...part, state: "current" }));
  });
}

function removeBlocks(
  target: EditableTarget,
  { instructions, hiddenInstructions = [] }: SetupFiles,
  stillRead: readonly string[],
): Part[] {
  const parts: Part[] = [];
  for (const file of [...instructions, ...hiddenInstructions]) {
    if (!mentionsBlock(target.text(file)) || stillRead.includes(realPath(file))) continue;
    const block = findBlock(target.changes.read(file, "latin1") ?? "", file);
    if (block) target.changes.write(file, removeBlock(block), "latin1");
    parts.push({ part: "instructions", file });
  }
  return parts;
}

function removeFromHookFile(
  harness: Installer,
  target: EditableTarget,
  { hookFile: file, variableFile }: SetupFiles,
): Part[] {
  if (!isHooked(harness, target)) return [];
  const { name, hook } = harness;
  const { changes } = target;
  const parts: Part[] = [{ part: "hook", file }];
  if (!("entries" in hook)) {
    changes.write(file, undefined, "utf8");
    return parts;
  }
  const settings = new JsonFile(changes, file);
  const isOurs = (...path: string[]): boolean =>
    changes.preexisting.take(file, path.join(".")) === undefined;
  removeHook(settings, name, hook);
  if (variableFile === file && isOurs(...VARIABLE_PATH) && settings.get(VARIABLE_PATH) === name) {
    settings.remove(VARIABLE_PATH);
    parts.push({ part: "variable", file });
  }
  for (const key of Object.keys(hook.header ?? {}))
    if (isOurs(key) && Object.keys(settings.get([]) ?? {}).length === 1) settings.remove([key]);
  return parts;
}

function removeFromVariableFile(
  { name, variableFormat }: Installer,
  target: EditableTarget,
  { variableFile: file }: SetupFiles,
): Part[] {
  if (!variableFormat || !file || !target.text(file)?.includes(AGENT_ID)) return [];
  const { changes } = target;
  const text = changes.read(file, "utf8") ?? "";
  const rest = variableFormat.remove(text, name, file);
  changes.write(file, rest || changes.preexisting.take(file, "file"), "utf8");
  return rest === text ? [] : [{ part: "variable", file }];
}

function isHooked(harness: Installer, target: EditableTarget): boolean {
  const { name, hook } = harness;
  const { hookFile } = harness.files(target);
  const text = target.text(hookFile) ?? "";
  if (!("entries" in hook)) return text.startsWith(hook.firstLine);
  // The text is asked first, so that a broken file that never had the hook is no obstacle.
  return (
    text.includes(` hook ${name}`) && hasHook(new JsonFile(target.changes, hookFile), name, hook)
  );
}
