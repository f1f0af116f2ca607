import { isAbsolute, join, resolve } from "node:path";

export type Env = Readonly<Record<string, string | undefined>>;

export interface Folders {
  /** config.yaml, the fallback catalog and the keys. */
  config: string;
  /** The local store. */
  data: string;
  /** The audit log. */
  state: string;
  cache: string;
}

export function homeFolder(env: Env): string {
  return env.HOME || process.getBuiltinModule("node:os").userInfo().homedir;
}

export function findFolders(env: Env): Folders {
  const folder = (kind: keyof Folders, fallback: string): string => {
    if (env.WARDEN_HOME) return resolve(env.WARDEN_HOME, kind);
    const base = env[`XDG_${kind.toUpperCase()}_HOME`];
    return join(base && isAbsolute(base) ? base : join(homeFolder(env), fallback), "warden");
  };
  return {
    config: folder("config", ".config"),
    data: folder("data", ".local/share"),
    state: folder("state", ".local/state"),
    cache: folder("cache", ".cache"),
  };
}

/** The host keys that decide where a bound SSH key may go. */
export function knownHostsFiles(env: Env): string[] {
  return [resolve(homeFolder(env), ".ssh/known_hosts"), "/etc/ssh/ssh_known_hosts"];
}
