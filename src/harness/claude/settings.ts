// The settings that Claude Code would use without a session.
import { dirname, join, resolve } from "node:path";
import { readNamedFile } from "../../os/files.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { upward } from "../../os/paths.js";
import { hasFlag, takeFlag } from "../routes/arguments.js";
import {
  decode,
  isTable,
  parseJson,
  projectFolders,
  readJson,
  type SettingsLayer,
  type Table,
  tableAt,
  valueAt,
} from "../routes/settings.js";
import type { RouteRequest } from "../routes/route.js";

const CHOOSES_ROUTE = /^(ANTHROPIC_BASE_URL|CLAUDE_CODE_USE_\w+|HTTPS?_PROXY)$/i;

export interface ClaudeSettings {
  /** Weakest first. */
  layers: SettingsLayer[];
  /** The person's own `--settings`, fit to be moved to another folder. */
  flag: Table;
  /** The arguments without `--settings`. */
  args: string[];
  notes: string[];
}

export const configFolder = (env: Env, home = homeFolder(env)): string =>
  env.CLAUDE_CONFIG_DIR || join(home, ".claude");

/** Holds the account, the trusted folders and, from older versions, variables. */
export const readState = (env: Env): SettingsLayer =>
  readJson(join(env.CLAUDE_CONFIG_DIR || homeFolder(env), ".claude.json"));

export const isOn = (value = ""): boolean => !/^(0|false|no|off|)$/i.test(value.trim());

export function variablesOf(settings: Table): Env {
  const entries = Object.entries(tableAt(settings, "env")).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

export function readSettings({ args, env, cwd }: RouteRequest): ClaudeSettings {
  const chosen = takeFlag(args, ["--setting-sources"])
    .values.at(-1)
    ?.split(",")
    .map((name) => name.trim());
  const isLeftOut = (name: string): boolean =>
    hasFlag(args, "--restricted") || chosen?.includes(name) === false;
  const load = (name: string, file: string): SettingsLayer[] =>
    isLeftOut(name) ? [] : [readJson(file)];
  const state = readState(env);
  const project = [
    ...load("project", join(cwd, ".claude/settings.json")),
    ...projectFolders(cwd).flatMap((folder) =>
      load("local", join(folder, ".claude/settings.local.json")),
    ),
  ];
  // A stranger's repository must not choose where the person's key is sent. Claude Code itself asks first, except with -p.
  const isTrusted =
    hasFlag(args, "-p", "--print") ||
    upward(cwd).some(
      (folder) => valueAt(state.settings, "projects", folder, "hasTrustDialogAccepted") === true,
    );
  const { values, rest } = takeFlag(args, ["--settings"]);
  const flag = readFlag(values.at(-1) ?? "{}", cwd);
  const user = load("user", join(configFolder(env), "settings.json"));
  const legacy = { origin: state.origin, settings: { env: variablesOf(state.settings) } };
  return {
    layers: [legacy, ...user, ...(isTrusted ? project : []), flag],
    flag: flag.settings,
    args: rest,
    notes: isTrusted ? [] : project.flatMap(noteIgnored),
  };
}

function noteIgnored({ origin, settings }: SettingsLayer): string[] {
  return Object.keys(variablesOf(settings))
    .filter((name) => CHOOSES_ROUTE.test(name))
    .map(
      (name) =>
        `${name} in ${origin} is ignored until you trust this folder in Claude Code and start again`,
    );
}

function readFlag(value: string, cwd: string): SettingsLayer {
  const isInline = value.trimStart().startsWith("{");
  const file = resolve(cwd, value);
  const layer = isInline
    ? parseJson(value, "--settings")
    : parseJson(decode(readNamedFile(file)), file);
  return { ...layer, settings: anchorPaths(layer.settings, isInline ? cwd : dirname(file)) };
}

/** Makes absolute the paths that are relative to the settings file, since the session moves the settings. */
function anchorPaths(settings: Table, folder: string): Table {
  const anchorRule = (rule: string): string =>
    rule.replace(
      /^(Read|Edit|Write|NotebookEdit|Glob|Grep)\(\/(?!\/)/,
      (start) => `${start}${folder}/`,
    );
  const anchorPath = (path: string): string => (/^[/~]/.test(path) ? path : join(folder, path));
  const { permissions, sandbox } = settings;
  const filesystem = valueAt(sandbox, "filesystem");
  const anchored = { ...settings };
  if (isTable(permissions)) anchored.permissions = mapLists(permissions, anchorRule);
  if (isTable(sandbox) && isTable(filesystem))
    anchored.sandbox = { ...sandbox, filesystem: mapLists(filesystem, anchorPath) };
  return anchored;
}

function mapLists(table: Table, change: (item: string) => string): Table {
  const changeItem = (item: unknown): unknown => (typeof item === "string" ? change(item) : item);
  return Object.fromEntries(
    Object.entries(table).map(([key, value]) => [
      key,
      Array.isArray(value) ? value.map(changeItem) : value,
    ]),
  );
}
