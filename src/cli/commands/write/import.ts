import { join, resolve } from "node:path";
import { CATALOG_NAME, nearestCatalog } from "../../../catalog/load.js";
import { usageError } from "../../../model/errors.js";
import { homeFolder } from "../../../os/folders.js";
import { realPath, repositoryOf } from "../../../os/paths.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { type DotenvOptions, importDotenv } from "../../import/dotenv.js";
import { importSealed, isSealed } from "../../import/sealed.js";
import { listOf } from "../../input/catalog-flags.js";
import { removeComment } from "../../input/dotenv-lines.js";
import { describeStore } from "../../report/lane.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument(
      "[files...]",
      "dotenv files, or one that `warden export` sealed (default: the dotenv files here and below)",
    )
    .option("--remove", "put a comment in place of each moved line, without asking")
    .option("--yes", "with --remove, go on though a tool would lose a value")
    .option("--moved-from <folder>", "where the project was, to find the values of a lost catalog")
    .option("--secret <names...>", "variables to move, though they look like plain settings")
    .option(
      "--public <names...>",
      "variables to leave in the file, or with --remove to put back, as they are no secrets",
    )
    .option("--replace", "where the store has a different value, store this one as a new version")
    .option(
      "--identity <file>",
      "the age key that opens a sealed file (default: ask for its passphrase)",
    )
    .option("--split", "make one lane for each variable")
    .option("--id <id>", "the lane's name (default: from the file's); with --split, a prefix")
    .option("--owner <name>", "the lane's owner (default: you)")
    .option("--mount <mount>", "default: secret")
    .option("--path <path>", "default: one particular to this project; with --split, a folder")
    .examples("warden import", "warden import .env.production --secret DB_HOST --remove")
    .action(
      async (names: string[], { identity, ...options }: DotenvOptions & { identity?: string }) => {
        const sealed = names.map((name) => resolve(cli.cwd(), name)).find(isSealed);
        if (nearestCatalog(cli, cli.cwd()) === undefined) await startCatalog(cli);
        if (sealed === undefined) {
          if (identity !== undefined)
            throw usageError(
              "--identity needs a sealed file",
              "name the one that `warden export` wrote",
            );
          const restored = await importDotenv(cli, names, {
            ...options,
            movedFrom: options.movedFrom && realPath(resolve(cli.cwd(), options.movedFrom)),
            secret: listOf(options.secret),
            public: listOf(options.public),
          });
          // If someone typed a line back in by hand, the "is in warden" comment is still there.
          for (const { file, variables } of restored)
            for (const name of variables) removeComment(cli, name, resolve(cli.cwd(), file));
          return;
        }
        if (names.length > 1 || Object.keys(options).some((option) => option !== "replace"))
          throw usageError(
            "a sealed file is imported by itself",
            "give it no option but --identity and --replace",
          );
        return importSealed(cli, sealed, identity, options.replace === true);
      },
    );
}

/** At the top of the repository, so that one catalog serves all of a monorepo. */
async function startCatalog(cli: Cli): Promise<void> {
  const repository = repositoryOf(cli.cwd());
  if (
    repository !== undefined &&
    repository !== homeFolder(cli.env) &&
    cli.sessionFolder === undefined
  )
    cli.options.catalog = join(repository, CATALOG_NAME);
  const { file, store } = await cli.ask("init", {});
  cli.io.note(`commit the new ${cli.nameOf(file)}; secrets go in ${describeStore(store)}`);
}
