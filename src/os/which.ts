import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Env } from "./folders.js";

/** The file that running `program` would start. */
export function which(program: string, env: Env, cwd: string): string | undefined {
  const folders = program.includes("/") ? [""] : (env.PATH ?? "").split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, program)).find(isProgram);
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
