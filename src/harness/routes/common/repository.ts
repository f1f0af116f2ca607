import { existsSync } from "node:fs";
import { join } from "node:path";
import { upward } from "../../../os/paths.js";

/** Outside a repository, the folder itself. */
export function repositoryTop(folder: string): string {
  return upward(folder).find((each) => existsSync(join(each, ".git"))) ?? folder;
}
