// Finds a project's dotenv files, and what loads them.
import { existsSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { mayHoldDependencies } from "../../credentials/dependencies.js";
import { formatInProject } from "../../credentials/places.js";
import { ProjectFiles } from "../../credentials/project-files.js";
import { layerOf } from "../../model/catalog/layers.js";
import { readIfPresent } from "../../os/files.js";
import { isInside, upward } from "../../os/paths.js";
import { CATALOG_NAME } from "../load.js";

/** Copies, templates, and the files of other tools. */
const NO_ENVIRONMENT = /^(?:bak|backup|old|orig|save|copy|tmp|defaults|keys|me|vault|\d[\d_-]*)$/i;
const NOT_THE_PROJECTS_OWN =
  /(?:^|\/)(?:\.[^/]+|dist|build|out|examples?|samples?|templates?|(?:__)?fixtures(?:__)?|testdata)\//;

function isLayerFile(file: string): boolean {
  const layer = layerOf(file);
  if (!layer || NO_ENVIRONMENT.test(layer.environment ?? "")) return false;
  return (
    formatInProject(relative(layer.folder, file)) === "dotenv" &&
    !!statSync(file, { throwIfNoEntry: false })?.isFile()
  );
}

function isProjectsOwn(root: string, file: string): boolean {
  if (NOT_THE_PROJECTS_OWN.test(relative(root, file))) return false;
  // Only the folders above the file's own count. `apps/vendor/.env` belongs to an app called vendor,
  // while `vendor/lib/.env` may belong to a dependency.
  const above = upward(dirname(file)).slice(1);
  return !above.some((folder) => isInside(root, folder) && mayHoldDependencies(folder));
}

/** `others` look like dotenv files too, but only their owner knows what reads them. */
export function findDotenvFiles(
  root: string,
  home: string,
): { layers: string[]; others: string[] } {
  const project = new ProjectFiles([root], home);
  project.refresh();
  const isAnotherProject = (folder: string): boolean =>
    isInside(root, folder) &&
    folder !== root &&
    [CATALOG_NAME, ".git"].some((name) => existsSync(join(folder, name)));
  const found = [...project.files]
    .flatMap(([file, format]) => (format === "dotenv" && isInside(root, file) ? file : []))
    .filter((file) => !upward(dirname(file)).some(isAnotherProject))
    .sort();
  const layers = new Set(found.filter((file) => isLayerFile(file) && isProjectsOwn(root, file)));
  return { layers: [...layers], others: found.filter((file) => !layers.has(file)) };
}

/** The text of the folder's package.json, or nothing. */
export function manifestIn(folder: string): string {
  return readIfPresent(join(folder, "package.json"))?.toString() ?? "";
}

export function loadsInNextOrder(folder: string): boolean {
  return /"(?:next|react-scripts|expo)"\s*:\s*"/.test(manifestIn(folder));
}
