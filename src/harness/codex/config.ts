// The configuration that Codex would use without a session.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { upToRepository } from "../../credentials/project-files.js";
import { readIfPresent } from "../../os/files.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { repositoryOf } from "../../os/paths.js";
import { hasFlag, takeFlag } from "../routes/arguments.js";
import {
  decode,
  merge,
  mergeLayers,
  type SettingsLayer,
  type Table,
  textAt,
} from "../routes/settings.js";
import type { RouteRequest } from "../routes/route.js";
import { type CodexLogin, findLogin } from "./login.js";
import { type Policy, readPolicy } from "./policy.js";
import { parseOverride, readToml } from "./toml.js";

export const codexHome = (env: Env, home = homeFolder(env)): string =>
  env.CODEX_HOME || join(home, ".codex");

export interface CodexConfig {
  /** CODEX_HOME. */
  folder: string;
  /** The `.env` in that folder, whose variables beat the inherited ones. */
  dotenv: { file: string; variables: Env };
  /** With those variables. */
  env: Env;
  login: CodexLogin;
  /** Whether an editor drives it, which may open any project and change any setting. */
  isServer: boolean;
  /** The person's own `-c` overrides. */
  flags: Table;
  /** An organisation's settings, which beat those overrides. */
  enforced: SettingsLayer[];
  /** Without the project's files, which cannot choose a provider or a collector. */
  settings: Table;
  /** A server has no one project. */
  withProject: Table;
}

export function readConfig({ args, env, cwd }: RouteRequest, isServer: boolean): CodexConfig {
  const folder = resolve(cwd, codexHome(env));
  const last = (...names: string[]): string | undefined => takeFlag(args, names).values.at(-1);
  const profile = last("-p", "--profile");
  const names = ["config.toml", ...(profile === undefined ? [] : [`${profile}.config.toml`])];
  const own = hasFlag(args, "--ignore-user-config")
    ? []
    : names.map((name) => readToml(join(folder, name)));
  const flags = merge(...takeFlag(args, ["-c", "--config"]).values.map(parseOverride));
  const stack = ({ defaults, enforced }: Policy, project: SettingsLayer[] = []): Table =>
    merge(mergeLayers([...defaults, ...own, ...project]), flags, mergeLayers(enforced));

  const local = readPolicy();
  const login = findLogin(folder, stack(local), env);
  const policy = login === "workspace" || login === "unknown" ? readPolicy(folder) : local;
  const settings = stack(policy);
  const trusted = isServer ? [] : trustedFolders(resolve(cwd, last("-C", "--cd") ?? "."), settings);
  const project = trusted
    .map((each) => join(each, ".codex"))
    .filter((dotFolder) => dotFolder !== folder && existsSync(`${dotFolder}/`))
    .map((dotFolder) => readToml(join(dotFolder, "config.toml")));
  const dotenv = readDotenv(join(folder, ".env"));
  return {
    folder,
    dotenv,
    env: { ...env, ...dotenv.variables },
    login,
    isServer,
    flags,
    enforced: policy.enforced,
    settings,
    withProject: stack(policy, project),
  };
}

/** Codex ignores its own variables there. */
function readDotenv(file: string): CodexConfig["dotenv"] {
  const pairs = Object.entries(parseEnv(decode(readIfPresent(file))) as Env);
  return { file, variables: Object.fromEntries(pairs.filter(([name]) => !/^CODEX_/i.test(name))) };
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
