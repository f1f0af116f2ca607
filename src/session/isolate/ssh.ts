// Inside, root's files seem to be nobody's, and ssh refuses such a config. So it is shown the user's own copies.
import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { matching } from "../../credentials/locate.js";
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
        const pattern = resolve(base, quoted.startsWith("~/") ? home + quoted.slice(1) : quoted);
        for (const included of matching(pattern)) visit(included, base);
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
