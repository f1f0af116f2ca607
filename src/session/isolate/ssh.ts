// In the sandbox, root's files seem to belong to `nobody`, and ssh refuses such a config.
// So the sandbox shows copies that belong to the user.
import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expandHome, expandWildcard } from "../../credentials/path-patterns.js";
import { realPath } from "../../os/paths.js";

/** The content of each config file that ssh would refuse, by its real path. */
export function foreignSshConfig(home: string): Map<string, Buffer> {
  const seen = new Set<string>();
  const foreign = new Map<string, Buffer>();
  const visit = (named: string, base: string): void => {
    const file = realPath(named);
    const content = seen.has(file) ? undefined : readConfig(file);
    seen.add(file);
    if (!content) return;
    if (statSync(file).uid !== process.getuid?.()) foreign.set(file, content);
    for (const [, line = ""] of content.toString().matchAll(/^[ \t]*include[ \t=]+(.*)/gim))
      for (const [word, quoted = word] of line.matchAll(/"([^"]*)"|\S+/g)) {
        const pattern = resolve(base, expandHome(quoted, { HOME: home }));
        for (const included of expandWildcard(pattern)) visit(included, base);
      }
  };
  visit("/etc/ssh/ssh_config", "/etc/ssh");
  visit(join(home, ".ssh/config"), join(home, ".ssh"));
  return foreign;
}

function readConfig(file: string): Buffer | undefined {
  try {
    return statSync(file).isFile() ? readFileSync(file) : undefined;
  } catch {
    // ssh cannot read it either.
    return undefined;
  }
}
