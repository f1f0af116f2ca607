// The configuration that Codex would use without a session.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { upToRepository } from "../../credentials/project-files.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { repositoryOf } from "../../os/paths.js";
import { hasFlag, takeFlag } from "../routes/arguments.js";
import { merge, mergeLayers, type Table, textAt } from "../routes/settings.js";
import type { RouteRequest } from "../routes/route.js";
import { parseOverride, readToml } from "./toml.js";

export const SYSTEM_FOLDER = "/etc/codex";

export const codexHome = (env: Env, home = homeFolder(env)): string =>
  env.CODEX_HOME || join(home, ".codex");

export interface CodexConfig {
  /** CODEX_HOME. */
  folder: string;
  /** The person's own `-c` overrides. */
  flags: Table;
  /** Without the project's files, which cannot choose a provider. */
  settings: Table;
  withProject: Table;
}

export function readConfig({ args, env, cwd }: RouteRequest): CodexConfig {
  const folder = resolve(cwd, codexHome(env));
  const last = (...names: string[]): string | undefined => takeFlag(args, names).values.at(-1);
  const profile = last("-p", "--profile");
  const own = ["config.toml", ...(profile === undefined ? [] : [`${profile}.config.toml`])];
  const files = [
    join(SYSTEM_FOLDER, "config.toml"),
    ...(hasFlag(args, "--ignore-user-config") ? [] : own.map((name) => join(folder, name))),
  ];
  const base = mergeLayers(files.map(readToml));
  const flags = merge(...takeFlag(args, ["-c", "--config"]).values.map(parseOverride));
  const settings = merge(base, flags);
  const project = trustedFolders(resolve(cwd, last("-C", "--cd") ?? "."), settings)
    .map((trusted) => join(trusted, ".codex"))
    .filter((dotFolder) => dotFolder !== folder && existsSync(`${dotFolder}/`))
    .map((dotFolder) => readToml(join(dotFolder, "config.toml")));
  return { folder, flags, settings, withProject: merge(base, mergeLayers(project), flags) };
}

/** From the repository's top down to the working folder. */
function trustedFolders(cwd: string, settings: Table): string[] {
  const top = repositoryOf(cwd) ?? cwd;
  const trust = (folder: string): string | undefined =>
    textAt(settings, "projects", folder, "trust_level");
  return upToRepository(cwd)
    .filter((folder) => (trust(folder) ?? trust(top)) === "trusted")
    .reverse();
}
