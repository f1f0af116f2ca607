// Says by name what an import did.
import { statSync } from "node:fs";
import { dirname } from "node:path";
import type { ImportedLane } from "../../broker/import/outcome.js";
import { envFlagFor } from "../../catalog/dotenv/nearest.js";
import { findCatalog } from "../../catalog/load.js";
import { layerOf } from "../../model/catalog/layers.js";
import { commandToRollBack } from "../../model/store.js";
import { count, shellWord } from "../../text/text.js";
import { realPath } from "../../os/paths.js";
import type { Cli } from "../cli.js";
import { listedByGit } from "./files.js";

/** Returns whether any of it waits for a person. */
export function reportLanes({ io }: Cli, lanes: readonly ImportedLane[]): boolean {
  for (const { id, added, replaced, proposal, waits } of lanes) {
    if (proposal !== undefined)
      io.note(`${id}: ${count(added.length, "variable")} queued for review as ${proposal}`);
    if (replaced)
      io.note(
        `${id}: replaced the stored value of ${replaced.variables.join(", ")}`,
        replaced.version > 0
          ? `\`${commandToRollBack(id, replaced.version)}\` restores the lane as it was`
          : "KV v1 keeps no earlier version",
      );
    if (waits) io.note(`${id} is a draft, because ${waits}`);
  }
  const closed = lanes.filter(({ isClosed }) => isClosed).map(({ id }) => id);
  if (closed.length > 0) io.note(`no agent may use ${closed.join(", ")}`);
  return lanes.some(({ proposal, waits }) => proposal ?? waits);
}

const HISTORY =
  "log --all --no-renames --no-show-signature --no-relative --format= --name-only".split(" ");

/** Where the values of these files stay readable once their lines are gone. */
export async function describeCopies(cli: Cli, named: readonly string[]): Promise<string[]> {
  const files = named.map(realPath);
  const { listed, unknown } = await listedByGit(cli, HISTORY, files);
  const stats = files.map((file) => statSync(file));
  const linked = files.filter((_, at) => {
    const { nlink = 1, ino } = stats[at] ?? {};
    return nlink > stats.filter((other) => other.ino === ino).length;
  });
  return Object.entries({
    "in git's history, so rotate any value that was committed": listed,
    "git could not tell whether these were committed; if so, rotate the values": unknown,
    "a hard link elsewhere keeps the values of": linked,
  }).flatMap(([what, list]) =>
    list.length > 0 ? `${what}: ${list.map((file) => cli.nameOf(file)).join(", ")}` : [],
  );
}

/** How to start an app with these lanes, from where the caller is. */
export function runCommands(cli: Cli, lanes: readonly ImportedLane[]): string[] {
  const root = realPath(dirname(findCatalog(cli, cli.cwd())));
  const commands = lanes.map(({ id, dotenv = "" }) => {
    const layer = layerOf(dotenv);
    if (!layer) return `warden run ${shellWord(id)} -- COMMAND`;
    const folder = cli.nameOf(`${root}/${layer.folder}`);
    const run = `warden run${envFlagFor(dotenv)} -- COMMAND`;
    return folder ? `cd ${shellWord(folder)} && ${run}` : run;
  });
  return [...new Set(commands)];
}
