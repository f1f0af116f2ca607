// Reads what a project's named tasks run: its package scripts and the targets of its Makefile.
import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt } from "../../os/attempt.js";
import { readSmallFile } from "../../os/small-file.js";
import { upward } from "../../os/paths.js";
import { parseJson } from "../../text/text.js";

export interface Package {
  folder: string;
  name?: string;
  scripts?: Record<string, unknown>;
  workspaces?: string[] | { packages?: string[] };
}

function packageIn(folder: string): Package | undefined {
  const text = readSmallFile(join(folder, "package.json"));
  const content = text ? parseJson(text) : undefined;
  // If it is damaged, the package manager will say so.
  return content === undefined ? undefined : { ...content, folder };
}

export function nearestPackage(cwd: string): Package[] {
  for (const folder of upward(cwd)) {
    const found = packageIn(folder);
    if (found) return [found];
  }
  return [];
}

/** Those that `filters` name, or else all, since a filter may also be a pattern or a git range. */
export function workspacePackages(cwd: string, filters: readonly string[]): Package[] {
  for (const root of upward(cwd)) {
    const all = workspacePatterns(root)
      .flatMap((pattern) => foldersFor(root, pattern))
      .flatMap((each) => packageIn(each) ?? []);
    const named = all.filter(({ name, folder }) =>
      filters.some((each) => each === name || join(cwd, each) === folder),
    );
    if (all.length > 0) return named.length > 0 ? named : all;
  }
  return nearestPackage(cwd);
}

function workspacePatterns(root: string): string[] {
  const workspaces = packageIn(root)?.workspaces;
  const listed = Array.isArray(workspaces) ? workspaces : workspaces?.packages;
  const forPnpm = readSmallFile(join(root, "pnpm-workspace.yaml")).match(
    /(?<=^\s*- ["']?)[\w./*-]+/gm,
  );
  return [listed, forPnpm].flat().filter((each) => typeof each === "string");
}

function foldersFor(root: string, pattern: string): string[] {
  const [fixed = "", rest] = pattern.split("*");
  const parent = join(root, fixed);
  if (rest === undefined) return [parent];
  return attempt(() => readdirSync(parent))?.map((name) => join(parent, name)) ?? [];
}

interface MakeTarget {
  needs: string[];
  recipe: string[];
}

/** In the file's order. Of make's language it knows only rules and plain variables. */
export function makeTargets(
  cwd: string,
  files = ["GNUmakefile", "makefile", "Makefile"],
): Map<string, MakeTarget> {
  const text = files.map((file) => readSmallFile(resolve(cwd, file))).find(Boolean) ?? "";
  const variables = new Map([["MAKE", "make"]]);
  const targets = new Map<string, MakeTarget>();
  let current: MakeTarget[] = [];
  const expand = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]/g, (_, name: string) => variables.get(name) ?? "");
  for (const line of text.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const [, name, value = ""] = /^(?:export )?(\w+) *[:?]*= *(.*)/.exec(line) ?? [];
    const [, names, needs = "", recipe] =
      /^([^\s#.][^:=#]*)::?([^;#=]*)(?:;(.*)|#.*)?$/.exec(line) ?? [];
    if (line.startsWith("\t"))
      for (const each of current) each.recipe.push(expand(line).replace(/^[\s@+-]+/, ""));
    else if (name) variables.set(name, expand(value));
    else if (names)
      current = (names.match(/\S+/g) ?? []).map((each) => {
        const target = targets.get(each) ?? { needs: [], recipe: [] };
        target.needs.push(...(expand(needs).match(/[^\s|]+/g) ?? []));
        if (recipe) target.recipe.push(expand(recipe));
        targets.set(each, target);
        return target;
      });
  }
  return targets;
}
