import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

interface Manifest {
  name: string;
  version: string;
  license?: string;
}

/** The licence of each package that has code in the bundle, from the paths of the bundled modules. */
export function noticesFor(modules: readonly string[]): string {
  const folders = new Set(
    modules.flatMap((id) => /^\/.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id)?.[0] ?? []),
  );
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(
      readFileSync(join(folder, "package.json"), "utf8"),
    ) as Manifest;
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (files.length === 0 && !license)
      throw new Error(`${name} is bundled, and states no licence`);
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
    return [`${name} ${version}${license ? ` (${license})` : ""}`, ...texts].join("\n\n");
  });
  return `${["warden's bundle holds code from these packages.", ...notices].join(`\n\n${"-".repeat(78)}\n\n`)}\n`;
}
