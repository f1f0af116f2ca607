import { join } from "node:path";
import type { Project } from "./leaks.js";

/** The words that run a command with these files added to /etc, in a mount namespace of its own. */
export function withSystemFiles(project: Project, files: Record<string, string>) {
  const added = join(project.root, "etc");
  for (const [name, text] of Object.entries(files)) project.write(join(added, name), text);
  const user = `--map-user=${process.getuid()} --map-group=${process.getgid()}`;
  const script = `mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec unshare ${user} "$@"`;
  return ["unshare", "-rm", "sh", "-c", script, added];
}

/** A PATH on which the harness changes one of those files as it starts, when its route has been planned. */
export async function changeAtStart(project: Project, program: string, name: string, text: string) {
  project.write("late/text", text);
  const steps = [
    `cat late/text > ${join(project.root, "etc", name)}`,
    `exec ${join(project.root, "installed", program)} "$@"`,
  ];
  project.write(`late/${program}`, `#!/bin/sh\n${steps.join("\n")}\n`);
  await project.run("chmod", ["+x", `late/${program}`]);
  return `${project.path("late")}:${project.env.PATH}`;
}
