// A session's private folder, and the environment of the command inside it.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { childEnvironment } from "../child/environment.js";
import { isRunning, makeFolder, readIfPresent, writeAtomically } from "../os/files.js";
import type { Env, Folders } from "../os/folders.js";
import { SYSTEM_PATH } from "../os/named-pipes.js";
import { which } from "../os/which.js";
import { parentOf, PID_FILE, sessionsFolder, sessionsIn } from "./locate.js";

/** With these a client gets a token from a local agent. */
const LOGS_IN = ["BAO_AGENT_ADDR", "VAULT_AGENT_ADDR"];

/** It is removed when this process ends, or after a kill by the next session. */
export function makeSessionFolder(folders: Folders, id: string): string {
  const all = sessionsFolder(folders);
  makeFolder(all);
  for (const old of sessionsIn(all)) if (parentOf(old) > 0 && !isRunning(parentOf(old))) remove(old);
  const folder = join(all, id);
  mkdirSync(folder, 0o700);
  process.once("exit", () => remove(folder));
  writeFileSync(join(folder, PID_FILE), String(process.pid));
  return folder;
}

const remove = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 2 });

/** The inherited environment less the store's credentials, and set so that `bao` and `vault` find no others. */
export function environmentWithoutToken(inherited: Env, folders: Folders): Env {
  // It outlasts the session, since a client that finds no such file falls back to the token file.
  const config = join(sessionsFolder(folders), "no-token.hcl");
  const text = `token_helper = "${which("true", { PATH: SYSTEM_PATH }, "/") ?? "/usr/bin/true"}"\n`;
  if (readIfPresent(config)?.toString() !== text) writeAtomically(config, text, { durable: false });
  const env = Object.entries(childEnvironment(inherited, [], false)).filter(
    ([name]) => !LOGS_IN.includes(name),
  );
  return { ...Object.fromEntries(env), BAO_CONFIG_PATH: config, VAULT_CONFIG_PATH: config };
}
