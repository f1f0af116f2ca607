// Codex's shells get back the variables that the route has changed, as far as their policy lets them inherit.
import type { Env } from "../../os/folders.js";
import { matchesGlob } from "../hook/glob.js";
import { keepOwn } from "../routes/give-back.js";
import type { RouteRequest } from "../routes/route.js";
import { listAt, type Table, tableAt, textAt, valueAt } from "../routes/settings.js";
import type { CodexConfig } from "./config.js";
import { writeShellStart } from "./shell-start.js";

export interface GivenBack {
  /** For `shell_environment_policy`. */
  policy: Table;
  /** For Codex's own environment. */
  env: Env;
  /** The variables that an allow-list has to let through. */
  carriers: string[];
}

export function giveBack(request: RouteRequest, config: CodexConfig, routed: Env): GivenBack {
  const policy = tableAt(config.withProject, "shell_environment_policy");
  const names = Object.keys(routed).filter((name) => isInherited(policy, name));
  // A pattern of the session's would replace those of each project that a server opens.
  const dropping = config.isServer ? {} : dropAll(policy, names);
  const own = config.isServer ? overwriting(names, config.env) : everySpelling(names, config.env);
  const wanted = Object.keys(own).filter((name) => valueAt(policy, "set", name) === undefined);
  const logins = wanted.filter((name) => /proxy$/i.test(name) && own[name]?.includes("@"));
  // A login is set too, but empty, or Codex's snapshot of a login shell would overwrite it.
  const set = Object.fromEntries(
    wanted.map((name) => [name, logins.includes(name) ? "" : own[name]]),
  );
  if (logins.length === 0) return { policy: { ...dropping, set }, env: {}, carriers: [] };

  const inShells = (name: string): string | undefined =>
    textAt(policy, "set", name) ?? (isInherited(policy, name) ? config.env[name] : undefined);
  const start = writeShellStart(request.folder, logins, inShells);
  const env = keepOwn(pick(own, logins), own);
  return {
    policy: { ...dropping, set: { ...set, ...start } },
    env,
    carriers: Object.keys({ ...env, ...start }),
  };
}

const pick = (env: Env, names: readonly string[]): Env =>
  Object.fromEntries(names.map((name) => [name, env[name]]));

function isInherited(policy: Table, name: string): boolean {
  const filters = Object.entries(tableAt(policy, "filters"));
  const patterns = (list: string, action: string): string[] => [
    ...listAt(policy, list).map(String),
    ...filters.filter(([, each]) => each === action).map(([pattern]) => pattern),
  ];
  const matches = (pattern: string): boolean =>
    matchesGlob(pattern.toUpperCase(), name.toUpperCase());
  const allowed = patterns("include_only", "include");
  if (allowed.length > 0 && !allowed.some(matches)) return false;
  return (policy.inherit ?? "all") === "all" && !patterns("exclude", "exclude").some(matches);
}

const inCapitals = (names: readonly string[]): string[] => [
  ...new Set(names.map((name) => name.toUpperCase())),
];

/** A policy takes only one of the two forms. */
function dropAll(policy: Table, names: readonly string[]): Table {
  if (names.length === 0) return {};
  const patterns = inCapitals(names);
  return "filters" in policy
    ? { filters: Object.fromEntries(patterns.map((pattern) => [pattern, "exclude"])) }
    : { exclude: [...listAt(policy, "exclude"), ...patterns] };
}

/** What `dropAll` takes from the person's environment, since a pattern ignores letter case. */
function everySpelling(names: readonly string[], env: Env): Env {
  const patterns = inCapitals(names);
  const isDropped = (name: string): boolean =>
    env[name] !== undefined && patterns.includes(name.toUpperCase());
  return pick(env, Object.keys(env).filter(isDropped));
}

/**
 * Where nothing can be unset. An empty proxy means none, but in Python it also cancels the other spelling.
 * A bundle of roots cannot be empty, so the session's stays, which has all of the system's.
 */
function overwriting(names: readonly string[], env: Env): Env {
  const valueOf = (name: string): string | undefined =>
    /proxy$/i.test(name)
      ? (env[name] ?? env[name.toUpperCase()] ?? env[name.toLowerCase()] ?? "")
      : env[name];
  const pairs = names.map((name) => [name, valueOf(name)] as const);
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
}
