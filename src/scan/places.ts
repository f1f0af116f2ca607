import { join, resolve } from "node:path";
import { type Env, homeFolder } from "../os/folders.js";

/**
 * Where the harnesses keep what an agent saw. Their settings are left out: a token that someone
 * put there on purpose has not reached a model.
 */
export function transcriptPlaces(env: Env): string[] {
  const home = (path: string): string => join(homeFolder(env), path);
  const under = (base: string | undefined, path: string): string | undefined => base && join(base, path);
  const cursorState = "Cursor/User/globalStorage";
  const harnesses: [roots: (string | undefined)[], entries: string[]][] = [
    [
      [env.CLAUDE_CONFIG_DIR, home(".claude")],
      ["projects", "history.jsonl", "paste-cache", "file-history", "shell-snapshots", "debug"],
    ],
    [
      [env.CODEX_HOME, home(".codex")],
      ["sessions", "archived_sessions", "history.jsonl", "shell_snapshots", "log"],
    ],
    [[under(env.GEMINI_CLI_HOME, ".gemini"), home(".gemini")], ["tmp"]],
    [[home(".cursor")], ["projects", "chats"]],
    [
      [
        under(env.XDG_CONFIG_HOME, cursorState),
        home(`.config/${cursorState}`),
        home(`Library/Application Support/${cursorState}`),
      ],
      database("state.vscdb"),
    ],
    [
      [env.COPILOT_HOME, home(".copilot")],
      ["session-state", "logs", ...database("session-store.db")],
    ],
    [
      [under(env.XDG_DATA_HOME, "opencode"), home(".local/share/opencode")],
      ["storage", "tool-output", "log", ...database("opencode.db")],
    ],
  ];
  return harnesses.flatMap(([roots, entries]) =>
    roots.flatMap((root) => (root ? entries.map((entry) => resolve(root, entry)) : [])),
  );
}

/** SQLite keeps its latest writes in a second file. */
function database(name: string): string[] {
  return [name, `${name}-wal`];
}
