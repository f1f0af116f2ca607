import { repositoryOf } from "../../../os/paths.js";

/** Outside a repository, the folder itself. */
export function repositoryTop(folder: string): string {
  return repositoryOf(folder) ?? folder;
}
