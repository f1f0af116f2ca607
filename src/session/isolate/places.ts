// What an isolated session hides, and what it makes read-only.
import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { CATALOG_NAME } from "../../catalog/load.js";
import { launchersFolder, readRecord } from "../../harness/always/folder.js";
import { TOKEN_FILE, UNSENT_FOLDER } from "../../model/key-files.js";
import {
  type Env,
  findFolders,
  type Folders,
  homeFolder,
  knownHostsFiles,
} from "../../os/folders.js";
import { filesIn, isInside, realPath } from "../../os/paths.js";
import { which } from "../../os/which.js";

export interface ProtectedPath {
  /** Absolute. It may be missing, or lead through links. */
  path: string;
  isHidden?: true;
  /** The parent takes code or commands from it as it runs, so the session ends if it is replaced. */
  isVital?: true;
}

export interface Site {
  env: Env;
  folders: Folders;
  cwd: string;
}

const SHELL_FILES = [
  ".profile",
  ".bashrc",
  ".bash_profile",
  ".bash_login",
  ".bash_logout",
  ".bash_aliases",
];
const ZSH_FILES = [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"];
const SYSTEM_AUTHORITIES = ["/etc/ssl", "/etc/pki"];

const bothForms = (...suffixes: string[]): string[] =>
  suffixes.flatMap((suffix) => [`BAO_${suffix}`, `VAULT_${suffix}`]);

/** The files that hold a way into the store, as the variables name them. */
export function loginFiles({ env, cwd }: Site): string[] {
  const named = bothForms("TOKEN_PATH", "JWT_FILE", "CLIENT_KEY").flatMap(
    (name) => env[name] || [],
  );
  // The variable may hold the key itself, which must not become a file's name.
  const paths = named.filter((text) => !/\n|^eyJ/.test(text));
  return [join(homeFolder(env), TOKEN_FILE), ...filesIn(cwd, ...paths)];
}

/** `helpers` are the programs that the parent starts for the person, and `tools` those that build the sandbox. */
export function placesToProtect(
  site: Site,
  helpers: readonly string[],
  tools: readonly string[],
): ProtectedPath[] {
  const { env, folders, cwd } = site;
  const home = homeFolder(env);
  const named = (...names: string[]): string[] =>
    filesIn(cwd, ...names.flatMap((name) => env[name] || []));
  const own = [folders.config, folders.data, folders.state];
  // Variables may have moved this session's folders, and the usual ones still hold keys.
  const others = [{ HOME: home }, { ...env, WARDEN_HOME: undefined }].map(findFolders);
  const otherOwn = others
    .flatMap(({ config, data, state }) => [config, data, state])
    .filter(existsSync);

  const hidden = [...loginFiles(site), ...otherOwn, ...[...own, ...otherOwn].flatMap(linksIn)];
  const helperConfig = [...filesIn(home, ".bao", ".vault"), ...named(...bothForms("CONFIG_PATH"))];
  const readOnly = [
    ...installation(site),
    ...tools,
    ...others.map(({ cache }) => cache).filter(existsSync),
    ...named(
      "SSL_CERT_FILE",
      "NODE_EXTRA_CA_CERTS",
      ...bothForms("CACERT", "CAPATH", "CLIENT_CERT"),
    ),
    ...named(...bothForms("CAPATH")).flatMap(linksIn),
    ...SYSTEM_AUTHORITIES.filter(existsSync),
    // The parent's proxies go by the host keys, and copy wget's settings for the command.
    ...knownHostsFiles(env).filter((file) => isInside(home, file) || existsSync(file)),
    ...named("SYSTEM_WGETRC"),
    ...filesIn(home, ...SHELL_FILES, ...ZSH_FILES),
    ...named("ZDOTDIR").flatMap((folder) => filesIn(folder, ...ZSH_FILES)),
    // ENV is also a common name for an app's stage.
    ...named("BASH_ENV", ...(env.ENV?.startsWith("/") ? ["ENV"] : [])),
    ...withLinksIn(resolve(env.XDG_CONFIG_HOME || join(home, ".config"), "fish")),
    ...[launchersFolder(env), ...readRecord(env).files].filter(existsSync),
  ];
  const places: ProtectedPath[] = [
    ...own.map((path) => ({ path, isHidden: true, isVital: true }) as const),
    ...hidden.map((path) => ({ path, isHidden: true }) as const),
    ...[folders.cache, ...helperConfig, ...helpers].map(
      (path) => ({ path, isVital: true }) as const,
    ),
    ...readOnly.map((path) => ({ path })),
  ];
  return places.flatMap(withoutDescriptor);
}

/** warden and Node, and the links on PATH that lead to them. */
function installation({ env, cwd }: Site): string[] {
  const script = resolve(process.argv[1] ?? "");
  const top = dirname(dirname(realPath(script)));
  // Whoever works on warden itself must be able to edit its source.
  const parts = isInside(top, `${cwd}/`)
    ? filesIn(top, "bin", "dist", "policies", "package.json")
    : [top];
  return [
    script,
    ...parts,
    process.execPath,
    ...["warden", "node"].flatMap((name) => which(name, env, cwd) ?? []),
  ];
}

const withLinksIn = (folder: string): string[] => [folder, ...linksIn(folder)];

/** A dotfile manager keeps the real files elsewhere. The fallback catalog is the agent's to edit. */
function linksIn(folder: string): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return entry.name === CATALOG_NAME ? [] : [path];
    return [UNSENT_FOLDER, "conf.d", "functions"].includes(entry.name) ? linksIn(path) : [];
  });
}

/** A name such as /dev/fd/3 means something else in each process, so only the file behind it counts. */
function withoutDescriptor(place: ProtectedPath): ProtectedPath[] {
  if (!/^\/(proc\/|dev\/(?!shm\/))/.test(place.path)) return [place];
  const path = realPath(place.path);
  return path !== place.path && existsSync(path) ? withoutDescriptor({ ...place, path }) : [];
}
