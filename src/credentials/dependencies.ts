// Recognises the folders that package managers and builds fill, which are not a project's own.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";

const ONLY_TOOLS =
  /^(?:node_modules|bower_components|site-packages|__pycache__|\.(?:git|hg|svn|tox|cache|next|nuxt|turbo|yarn|pnpm-store|gradle|terraform|\w+_cache))$/;

/** Names that people use too, each with the files beside it that show it to be a tool's. */
const MANIFESTS: ReadonlyMap<string, readonly string[]> = new Map([
  ["vendor", ["composer.json", "go.mod", "Gemfile", "Cargo.toml"]],
  ["target", ["Cargo.toml", "pom.xml", "build.sbt", "project.clj"]],
  ["Pods", ["Podfile"]],
]);

/** No project gives this name to a folder of its own. */
export function isToolsName(name: string): boolean {
  return ONLY_TOOLS.test(name);
}

export function isFilledByTool(name: string, beside: readonly { name: string }[]): boolean {
  const manifests = MANIFESTS.get(name);
  return !!manifests && beside.some((entry) => manifests.includes(entry.name));
}

/** Asks for no manifest, since dependencies are also copied in by hand. */
export function mayHoldDependencies(folder: string): boolean {
  return MANIFESTS.has(basename(folder)) || existsSync(join(folder, "pyvenv.cfg"));
}
