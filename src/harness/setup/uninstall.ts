import { realPath } from "../../os/paths.js";
import { findBlock, mentionsBlock, removeBlock } from "../block/block.js";
import type { Harness } from "../harness.js";
import { HARNESSES } from "../harnesses/index.js";
import { hasHook, removeHook } from "./hook-entry.js";
import { instructionFile, type SetupStep } from "./install.js";
import { JsonFile } from "./json-file.js";
import type { EditableSite } from "./site.js";
import { formatOf, VARIABLE } from "./variable.js";

/** Plans the removal of these harnesses' set-up in the site's changes. Returns the parts that were there. */
export function uninstall(harnesses: readonly Harness[], site: EditableSite): SetupStep[] {
  const { changes } = site;
  const stillRead = HARNESSES.filter((other) => !harnesses.includes(other) && settingsWithHook(other, site))
    .flatMap((other) => instructionFile(other.layout(site), site) ?? [])
    .map(realPath);
  // Removing one file changes which others a harness reads, so look first.
  const layouts = harnesses.map((harness) => ({ harness, ...harness.layout(site) }));
  return layouts.flatMap(({ harness, instructions, hiddenInstructions = [], hookFile, variableFile }) => {
    const steps: SetupStep[] = [];
    const removed = (part: SetupStep["part"], file: string): void =>
      void steps.push({ harness: harness.name, part, file, state: "current" });

    for (const file of [...instructions, ...hiddenInstructions]) {
      if (!mentionsBlock(site.text(file)) || stillRead.includes(realPath(file))) continue;
      const block = findBlock(changes.read(file, "latin1") ?? "", file);
      if (block) changes.write(file, removeBlock(block), "latin1");
      removed("instructions", file);
    }

    const settings = settingsWithHook(harness, site);
    if (settings) {
      const isOurs = (...path: string[]): boolean =>
        changes.preexisting.take(hookFile, path.join(".")) === undefined;
      removeHook(settings, harness);
      removed("hook", hookFile);
      const variable = ["env", VARIABLE];
      if (variableFile === hookFile && isOurs(...variable) && settings.get(variable) === harness.name) {
        settings.remove(variable);
        removed("variable", hookFile);
      }
      for (const key of Object.keys(harness.header ?? {}))
        if (isOurs(key) && Object.keys(settings.get([]) ?? {}).length === 1) settings.remove([key]);
    }

    if (variableFile && variableFile !== hookFile && site.text(variableFile)?.includes(VARIABLE)) {
      const text = changes.read(variableFile, "utf8") ?? "";
      const rest = formatOf(variableFile).remove(text, harness.name, variableFile);
      changes.write(variableFile, rest || changes.preexisting.take(variableFile, "file"), "utf8");
      if (rest !== text) removed("variable", variableFile);
    }
    return steps;
  });
}

/** A broken file that never had the hook is no obstacle. */
function settingsWithHook(harness: Harness, site: EditableSite): JsonFile | undefined {
  const { hookFile } = harness.layout(site);
  if (!site.text(hookFile)?.includes(` hook ${harness.name}`)) return undefined;
  const settings = new JsonFile(site.changes, hookFile);
  return hasHook(settings, harness) ? settings : undefined;
}
