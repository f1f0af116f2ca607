// Says by name what an import did.
import { dirname, relative } from "node:path";
import type { ImportedLane } from "../../broker/import/outcome.js";
import { findCatalog } from "../../catalog/load.js";
import { DEFAULT_ENVIRONMENT, layerOf } from "../../model/layers.js";
import { commandToRollBack } from "../../model/store.js";
import { count, shellWord } from "../../model/text.js";
import { askGit } from "../../os/git.js";
import { realPath, repositoryOf } from "../../os/paths.js";
import type { Cli } from "../cli.js";

/** Returns whether any of it waits for a person. */
export function reportLanes({ io }: Cli, lanes: readonly ImportedLane[]): boolean {
  for (const { id, path, variables, added, replaced, proposal, waits, isClosed } of lanes) {
    const outcome = proposal === undefined ? "stored and read back" : `queued for review as ${proposal}`;
    const there = variables.length - added.length;
    const parts = [
      added.length > 0 && `${count(added.length, "variable")} ${outcome}`,
      there > 0 && `${there} already stored`,
    ];
    if (variables.length > 0) io.note(`${id} (${path}): ${parts.filter(Boolean).join(", ")}`);
    if (replaced)
      io.note(
        `${id}: replaced the stored value of ${replaced.variables.join(", ")}`,
        replaced.version > 0
          ? `\`${commandToRollBack(id, replaced.version)}\` restores the lane as it was`
          : "KV v1 keeps no earlier version",
      );
    if (waits) io.note(`${id} is a draft, because ${waits}`);
    if (isClosed) io.note(`no agent may use ${id}; to allow that, change its \`agents\` in the catalog`);
  }
  return lanes.some(({ proposal, waits }) => proposal ?? waits);
}

/** One call of git for each repository. */
export async function noteGitHistory(cli: Cli, named: readonly string[]): Promise<void> {
  const files = named.map(realPath);
  for (const repository of new Set(files.flatMap((file) => repositoryOf(dirname(file)) ?? []))) {
    const own = files.filter((file) => repositoryOf(dirname(file)) === repository);
    const args = [
      "--literal-pathspecs",
      "log",
      "--all",
      "--no-renames",
      "--no-show-signature",
      "--no-relative",
      "--format=",
      "--name-only",
      "-z",
    ];
    const answer = await askGit(args, own, cli.env);
    const committed = answer?.stdout.split("\0") ?? [];
    const names = (list: string[]): string => list.map((file) => relative(cli.cwd(), file)).join(", ");
    const found = own.filter((file) => committed.includes(relative(repository, file)));
    if (answer?.exitCode !== 0)
      cli.io.note(`git could not tell whether its history has ${names(own)}; if it does, rotate the values`);
    else if (found.length > 0)
      cli.io.note(
        `in git's history, where the values stay readable, so rotate them: ${names(found)}`,
        "a checkout without warden, as in CI, lacks what is moved; leave made-up values in the file with --public NAME",
      );
  }
}

/** How to start an app with these lanes, from where the caller is. */
export function runCommands(cli: Cli, lanes: readonly ImportedLane[]): string[] {
  const root = realPath(dirname(findCatalog(cli, cli.cwd())));
  const commands = lanes.map(({ id, dotenv = "" }) => {
    const layer = layerOf(dotenv);
    if (!layer) return `warden run ${shellWord(id)} -- COMMAND`;
    const { environment = DEFAULT_ENVIRONMENT } = layer;
    const folder = relative(cli.cwd(), `${root}/${layer.folder}`);
    const option = environment === DEFAULT_ENVIRONMENT ? "" : ` --env ${environment}`;
    return `${folder && `cd ${shellWord(folder)} && `}warden run${option} -- COMMAND`;
  });
  return [...new Set(commands)];
}
