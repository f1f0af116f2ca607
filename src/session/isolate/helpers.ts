// The parent starts the person's token helper and `notify` command outside the sandbox, and they start others.
import { statSync, symlinkSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import { expandHome } from "../../credentials/path-patterns.js";
import { makeFolder, readIfPresent } from "../../os/files.js";
import { SYSTEM_PATH } from "../../os/named-pipes.js";
import { which } from "../../os/which.js";
import type { Site } from "./places.js";
import { isReplaceable, wayTo } from "./way.js";

/** The helper's file, and those that the words of `notify` name. */
export async function helperFiles(site: Site, tokenHelper: string | undefined): Promise<string[]> {
  const { env, folders, cwd } = site;
  const [program, ...args] = (await notifyWords(site)).map((word) =>
    expandHome(word.replace(/^(\$HOME|\$\{HOME\})(?=\/)/, "~"), env),
  );
  const locate = (name: string | undefined, from: string): string[] => {
    if (!name) return [];
    const file = name.includes("/") ? resolve(from, name) : which(name, env, from);
    return file ? [file] : [];
  };
  const scripts = args.filter((word) => isAbsolute(word) && isScript(word));
  return [locate(tokenHelper, cwd), locate(program, folders.config), ...scripts].flat();
}

/** An argument may also name a log. That must stay unprotected, so that the person can rotate it. */
function isScript(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  return (
    !!stats?.isFile() && ((stats.mode & 0o111) > 0 || /\.(sh|py|rb|pl|[cm]?[jt]s)$/.test(file))
  );
}

async function notifyWords({ folders }: Site): Promise<string[]> {
  const file = join(folders.config, "config.yaml");
  const source = readIfPresent(file);
  if (!source) return [];
  const { parseSection } = await import("../../config/config.js");
  const command = parseSection(source, file, "notify");
  if (typeof command !== "string") return command ?? [];
  const words = command.match(/(?:"[^"]*"|'[^']*'|[^\s;|&<>"'])+/g) ?? [];
  return words.map((word) => word.replace(/["']/g, ""));
}

/** A PATH for the parent, without the folders that the sandbox could write to. Protected programs in those are linked in. */
export function trustedPath(
  { env }: Site,
  protectedPrograms: readonly string[],
  linksFolder: string,
): string {
  makeFolder(linksFolder);
  for (const [name, file] of new Map(protectedPrograms.map((each) => [basename(each), each])))
    symlinkSync(file, join(linksFolder, name));
  const isFixed = (folder: string): boolean => {
    const { steps, end } = wayTo(folder);
    return ![...steps, end, join(end, "program")].some(isReplaceable);
  };
  const fixed = (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && isFixed(folder));
  return [linksFolder, ...fixed, SYSTEM_PATH].join(delimiter);
}
