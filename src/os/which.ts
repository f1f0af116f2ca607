import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Env } from "./folders.js";

/** Where the system looks when PATH is not set. */
const DEFAULT_PATH = "/usr/bin:/bin";

function placesFor(program: string, { PATH = DEFAULT_PATH }: Env, cwd: string): string[] {
  const folders = program.includes("/") ? [""] : PATH.split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, program)).filter((file) => existsSync(file));
}

/** The file that running `program` would start. */
export function which(program: string, env: Env, cwd: string): string | undefined {
  return placesFor(program, env, cwd).find(isProgram);
}

/** The system's code for a program that `which` does not find. */
export function whyNotFound(program: string, env: Env, cwd: string): "EACCES" | "ENOENT" {
  return placesFor(program, env, cwd).length > 0 ? "EACCES" : "ENOENT";
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
