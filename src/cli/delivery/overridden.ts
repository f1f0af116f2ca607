// A variable in the environment wins over every dotenv file. So where a later file sets it, warden must not.
import { readFileSync, statSync } from "node:fs";
import { relative } from "node:path";
import type { Grant, Permit } from "../../broker/access/deliver.js";
import { layerOf } from "../../model/layers.js";
import type { Cli } from "../cli.js";

const MAX_BYTES = 1024 * 1024;

export function withoutOverridden(
  cli: Cli,
  grant: Grant & { mode: "exec" },
  files: NonNullable<Permit["dotenvFiles"]>,
): Grant & { mode: "exec" } {
  /** The variables of the lanes so far, and the later file that sets each, if one does. */
  const overriddenBy = new Map<string, { file: string; holdsValue: boolean } | undefined>();
  for (const { file, lanes } of files) {
    for (const [, name = "", value = ""] of overriddenBy.size > 0 ? assignmentsIn(file) : [])
      // An import leaves an empty value and a reference where they are, so those are worth no note.
      if (overriddenBy.has(name))
        overriddenBy.set(name, { file, holdsValue: !/^["'\s]*(?:#|$)|\$/.test(value) });
    for (const { name, lane } of grant.env) if (lanes.includes(lane)) overriddenBy.set(name, undefined);
  }
  for (const { file, lanes } of files) {
    // An import leaves a committed .env.test its stand-ins.
    if (lanes.length > 0 && layerOf(file)?.environment) continue;
    const names = [...overriddenBy].flatMap(([name, by]) => (by?.file === file && by.holdsValue ? name : []));
    if (names.length > 0)
      cli.io.note(
        `${relative(cli.cwd(), file)} overrides warden for ${names.join(", ")}; to move that in too, run \`warden import\` on it`,
      );
  }
  return { ...grant, env: grant.env.filter(({ name }) => !overriddenBy.get(name)) };
}

/** A file that cannot be read here sets nothing for the command either. */
function assignmentsIn(file: string): Iterable<RegExpMatchArray> {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_BYTES) return [];
    return readFileSync(file, "utf8").matchAll(/^[ \t\ufeff]*(?:export[ \t]+)?(\w+)[ \t]*=(.*)/gm);
  } catch {
    return [];
  }
}
