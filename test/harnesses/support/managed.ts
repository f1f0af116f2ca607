import { join } from "node:path";
import type { Project } from "./leaks.js";

/** The words that run a command with these files added to /etc, in a mount namespace of its own. */
export function withSystemFiles(project: Project, files: Record<string, string>) {
  const added = join(project.root, "etc");
  for (const [name, text] of Object.entries(files)) project.write(join(added, name), text);
  const script = `mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec unshare --map-user=${process.getuid()} "$@"`;
  return ["unshare", "-rm", "sh", "-c", script, added];
}
