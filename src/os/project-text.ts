import { repositoryOf } from "./paths.js";
import type { Env } from "./folders.js";
import { readGit } from "./read-git.js";

/** A value in a dotenv file is a secret, not a word of the project. Templates such as `.env.example` do count. */
const NOT_DOTENV = [".env", ".env.local", ".env.development", ".env.staging", ".env.prod*"].map(
  (name) => `:(exclude,glob)**/${name}`,
);

/** Which of the texts the folder's path holds, or the paths or files that git tracks around it. Case is ignored. */
export function heldByProject(texts: readonly string[], folder: string, env: Env): Set<string> {
  const top = repositoryOf(folder);
  const lacking = (seen: string): string[] =>
    texts.filter((text) => !seen.includes(text.toLowerCase()));
  let seen = folder.toLowerCase();
  if (top !== undefined && lacking(seen).length > 0) {
    // On stdin, since any user may read a program's arguments.
    const grep = ["grep", "--no-color", "-IhoiF", "-f", "-", "--", ...NOT_DOTENV];
    const paths = readGit(["ls-files"], top, env);
    const matches = readGit(grep, top, env, lacking(seen).join("\n"));
    seen += `\n${paths}${matches}`.toLowerCase();
  }
  return new Set(texts.filter((text) => seen.includes(text.toLowerCase())));
}
