// Where the harnesses keep their files, and which of those are records of what an agent saw.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Env, homeFolder } from "../os/folders.js";
import { filesIn, isInside, realPath, repositoryOf, upward } from "../os/paths.js";

interface Layout {
  harness: string;
  /** Its folders outside a project. A variable that is not set gives none. */
  folders: (string | undefined)[];
  inProject: string[];
  /** In a folder: transcripts, logs, and copies of what an agent read or ran. */
  records: string;
  /** In a folder: installed programs and copies of the project, which say nothing of what an agent saw. */
  foreign: string;
}

const RECORD_NAME = /\.(?:jsonl|log)(?:\.\w+)*$/;

function layouts(env: Env): Layout[] {
  const home = (path: string): string => join(homeFolder(env), path);
  const under = (base: string | undefined, path: string): string | undefined =>
    base && join(base, path);
  const xdg = (kind: string, usual: string, path: string): (string | undefined)[] =>
    [env[`XDG_${kind}_HOME`], home(usual)].map((base) => under(base, path));
  return [
    {
      harness: "claude",
      folders: [env.CLAUDE_CONFIG_DIR, home(".claude")],
      inProject: [".claude", ".mcp.json"],
      // Not file-history: a rewind copies that back over the project's own files.
      records: "projects paste-cache shell-snapshots session-env debug todos tasks plans",
      foreign: "worktrees local downloads plugins/cache plugins/marketplaces plugins/repos",
    },
    {
      harness: "codex",
      folders: [env.CODEX_HOME, env.CODEX_SQLITE_HOME, home(".codex")],
      inProject: [".codex"],
      records: "sessions archived_sessions shell_snapshots log",
      foreign: "worktrees packages vendor_imports plugins/cache",
    },
    {
      harness: "gemini",
      folders: [under(env.GEMINI_CLI_HOME, ".gemini"), home(".gemini")],
      inProject: [".gemini"],
      records: "tmp",
      foreign: "worktrees extensions tmp/bin",
    },
    {
      harness: "cursor",
      folders: [env.CURSOR_CONFIG_DIR, home(".cursor"), ...xdg("CONFIG", ".config", "cursor")],
      inProject: [".cursor"],
      records: "projects chats",
      foreign: "worktrees extensions plugins/cache",
    },
    {
      harness: "cursor",
      // The rest of the editor's folder is a browser's cache.
      folders: [
        ...xdg("CONFIG", ".config", "Cursor/User"),
        home("Library/Application Support/Cursor/User"),
      ],
      inProject: [],
      records: "",
      foreign: "History",
    },
    {
      harness: "copilot",
      folders: [env.COPILOT_HOME, home(".copilot")],
      inProject: [".copilot", ".github/copilot", ".github/hooks"],
      records: "session-state history-session-state logs",
      foreign: "pkg installed-plugins",
    },
    {
      harness: "opencode",
      folders: [
        env.OPENCODE_CONFIG_DIR,
        env.OPENCODE_CONFIG,
        home(".opencode"),
        ...xdg("DATA", ".local/share", "opencode"),
        ...xdg("CONFIG", ".config", "opencode"),
        ...xdg("STATE", ".local/state", "opencode"),
      ],
      inProject: [".opencode", "opencode.json", "opencode.jsonc"],
      records: "storage tool-output log",
      foreign: "worktree snapshot bin",
    },
  ];
}

/** Where a harness may keep its files outside a project. */
export function harnessFolders(harness: string, env: Env): string[] {
  return layouts(env)
    .filter((layout) => layout.harness === harness)
    .flatMap(({ folders }) => folders.flatMap((folder) => folder || []));
}

export class HarnessPlaces {
  /** Those that exist. */
  readonly roots: string[];
  readonly #records: string[] = [];
  readonly #foreign = new Set<string>();
  readonly #realRoots: string[];
  readonly #realRecords: string[];
  readonly #homeAndProject: string[];

  constructor(env: Env, cwd: string, catalogFile: string) {
    const home = homeFolder(env);
    const project = projectFolders(cwd, catalogFile);
    const roots = new Set<string>();
    for (const { folders, inProject, records, foreign } of layouts(env)) {
      const all = [...folders, ...project.flatMap((folder) => filesIn(folder, ...inProject))];
      for (const root of all.flatMap((path) => (path && existsSync(path) ? resolve(path) : []))) {
        const inRoot = (names: string): string[] => filesIn(root, ...(names.match(/\S+/g) ?? []));
        roots.add(root);
        this.#records.push(...inRoot(records));
        for (const path of inRoot(foreign)) this.#foreign.add(path);
      }
    }
    this.roots = [...roots, ...claudeSettings(home)];
    this.#realRoots = this.roots.map(realPath);
    this.#realRecords = this.#records.map(realPath);
    this.#homeAndProject = [home, cwd].map(realPath);
  }

  /** For a folder met on the way down from a root. */
  passesOver(folder: string): boolean {
    if (this.roots.includes(folder)) return false;
    if (this.#foreign.has(folder) || ["node_modules", ".git"].includes(basename(folder)))
      return true;
    const isRecord = holds(this.#records, folder);
    const isCheckout = existsSync(join(folder, ".git"));
    if (!lstatSync(folder).isSymbolicLink()) return isCheckout && !isRecord;
    // People move their transcripts to another disk and link to them. Other links lead away from the harness.
    const target = realPath(folder);
    if (this.#homeAndProject.some((path) => holds([target], path))) return true;
    return !this.#records.includes(folder) && (!isRecord || isCheckout);
  }

  isRecord(path: string): boolean {
    const real = realPath(path);
    return RECORD_NAME.test(real) || holds(this.#realRecords, real);
  }

  includes(path: string): boolean {
    return holds(this.#realRoots, realPath(path));
  }
}

/** Whether `path` is one of `places` or lies in one. */
export function holds(places: readonly string[], path: string): boolean {
  return places.some((place) => place === path || isInside(place, path));
}

/** From the working directory up to the top of the repository or the catalog's folder, whichever is higher. */
function projectFolders(cwd: string, catalogFile: string): string[] {
  const above = upward(cwd);
  const repository = above.indexOf(repositoryOf(cwd) ?? cwd);
  const top = Math.max(0, repository, above.indexOf(dirname(catalogFile)));
  return [...above.slice(0, top + 1), dirname(catalogFile)];
}

/** `~/.claude.json` and its backups. */
function claudeSettings(home: string): string[] {
  try {
    return filesIn(home, ...readdirSync(home).filter((name) => name.startsWith(".claude.json")));
  } catch {
    return filesIn(home, ".claude.json");
  }
}
