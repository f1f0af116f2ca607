import { join } from "node:path";
import { type Env, homeFolder } from "../os/folders.js";
import { filesIn } from "../os/paths.js";

/**
 * Where the harnesses keep what an agent saw. Their settings are left out: a token that someone
 * put there on purpose has not reached a model.
 */
export function transcriptPlaces(env: Env): string[] {
  const home = (path: string): string => join(homeFolder(env), path);
  const under = (base: string | undefined, path: string): string | undefined => base && join(base, path);
  const claude = [env.CLAUDE_CONFIG_DIR, home(".claude")];
  const codex = [env.CODEX_HOME, home(".codex")];
  const gemini = [under(env.GEMINI_CLI_HOME, ".gemini"), home(".gemini")];
  const appData = [env.XDG_CONFIG_HOME, home(".config"), home("Library/Application Support")];
  const copilot = [env.COPILOT_HOME, home(".copilot")];
  const openCode = [under(env.XDG_DATA_HOME, "opencode"), home(".local/share/opencode")];
  return [
    inEach(claude, "projects", "history.jsonl", "paste-cache", "file-history", "shell-snapshots", "debug"),
    inEach(codex, "sessions", "archived_sessions", "history.jsonl", "shell_snapshots", "log"),
    inEach(gemini, "tmp"),
    inEach([home(".cursor")], "projects", "chats"),
    inEach(appData, ...database("Cursor/User/globalStorage/state.vscdb")),
    inEach(copilot, "session-state", "logs", ...database("session-store.db")),
    inEach(openCode, "storage", "tool-output", "log", ...database("opencode.db")),
  ].flat();
}

function inEach(folders: readonly (string | undefined)[], ...names: string[]): string[] {
  return folders.flatMap((folder) => (folder ? filesIn(folder, ...names) : []));
}

/** SQLite keeps its latest writes in a second file. */
function database(name: string): string[] {
  return [name, `${name}-wal`];
}
