// The editors on this machine, and the settings by which each starts a harness.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../os/attempt.js";
import type { Plan } from "./part.js";

export interface EditorFile {
  editor: string;
  file: string;
  /** For VS Code and its forks: the names of the installed extensions' folders. The others speak ACP. */
  extensions?: string[];
}

/** Each one's folder among the user's settings, and its folder in the home folder. */
const VS_CODES = [
  ["VS Code", "Code", ".vscode"],
  ["VS Code Insiders", "Code - Insiders", ".vscode-insiders"],
  ["Code - OSS", "Code - OSS", ".vscode-oss"],
  ["VSCodium", "VSCodium", ".vscode-oss"],
  ["Cursor", "Cursor", ".cursor"],
  ["Windsurf", "Windsurf", ".windsurf"],
  ["Kiro", "Kiro", ".kiro"],
  ["Antigravity", "Antigravity", ".antigravity"],
] as const;

/** Over SSH, in WSL and in a container, extensions run in one of these. */
const SERVERS = [
  ["VS Code", ".vscode-server"],
  ["VS Code Insiders", ".vscode-server-insiders"],
  ["VSCodium", ".vscodium-server"],
  ["Cursor", ".cursor-server"],
  ["Windsurf", ".windsurf-server"],
] as const;

const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];

const configFolder = ({ env, home }: Plan): string => env.XDG_CONFIG_HOME || join(home, ".config");

/** Linux's and macOS's, where they exist. */
function settingsFolders(plan: Plan, name: string): string[] {
  return [configFolder(plan), join(plan.home, "Library/Application Support")]
    .map((base) => join(base, name))
    .filter(existsSync);
}

export function findEditorFiles(plan: Plan): EditorFile[] {
  const { home } = plan;
  const local = VS_CODES.flatMap(([editor, name, own]) => {
    const extensions = namesIn(join(home, own, "extensions"));
    return settingsFolders(plan, join(name, "User"))
      .flatMap(withProfiles)
      .map((file) => ({ editor, file, extensions }));
  });
  const remote = SERVERS.filter(([, name]) => existsSync(join(home, name))).map(
    ([editor, name]) => ({
      editor,
      file: join(home, name, "data/Machine/settings.json"),
      extensions: namesIn(join(home, name, "extensions")),
    }),
  );
  const acp = [
    { editor: "Zed", file: join(configFolder(plan), "zed/settings.json") },
    { editor: "JetBrains", file: join(home, ".jetbrains/acp.json") },
  ];
  return [...local, ...remote, ...acp.filter(({ file }) => existsSync(file))];
}

/** A profile with no settings of its own uses the default's. */
function withProfiles(user: string): string[] {
  const profiles = join(user, "profiles");
  const own = namesIn(profiles).map((name) => join(profiles, name, "settings.json"));
  return [join(user, "settings.json"), ...own.filter(existsSync)];
}

export const hasJetBrains = (plan: Plan): boolean => settingsFolders(plan, "JetBrains").length > 0;
