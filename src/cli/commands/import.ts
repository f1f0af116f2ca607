import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readDotenvFile, removeLines } from "../../catalog/dotenv/file.js";
import type { Placement } from "../../catalog/dotenv/plan.js";
import { EXIT } from "../../model/errors.js";
import { count, printable } from "../../model/text.js";
import { isTerminal } from "../../os/terminal.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";
import { listOf } from "./catalog-flags.js";
import { reportImport } from "./import-report.js";

interface Options extends Placement {
  public?: string[];
  remove?: boolean;
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<file>", "a dotenv file")
    .option("--public <names...>", "variables that are not secret, besides plain settings such as PORT=3000")
    .option("--remove", "take the imported lines out of the file, without asking")
    .option("--split", "make one lane for each variable")
    .option("--id <id>", "the lane's name (default: from the file's); with --split, a prefix")
    .option("--owner <name>", "the lane's owner (default: you)")
    .option("--mount <mount>", "default: secret")
    .option("--path <path>", "default: one particular to this project; with --split, a folder")
    .examples("warden import .env", "warden import .env.production --public DB_HOST DB_USER --remove")
    .action((file: string, options: Options) => runImport(cli, file, options));
}

async function runImport(cli: Cli, name: string, { remove, ...options }: Options): Promise<void> {
  const { io } = cli;
  const file = resolve(cli.cwd(), name);
  const content = readDotenvFile(file);
  const paths = {
    typed: name,
    inRealFolder: join(realpathSync(dirname(file)), basename(file)),
    real: realpathSync(file),
  };
  const imported = await cli.ask("import", { ...options, public: listOf(options.public), paths, content });
  const { id, lanes, lines } = imported;
  let removed = false;
  try {
    const report = await reportImport(cli, name, file, imported);
    if (lanes.some(({ proposal, waits }) => proposal ?? waits)) {
      process.exitCode = EXIT.queued;
      io.note(
        `${name} is unchanged. Once a person has approved (\`warden review list\`), run this again to finish`,
      );
    } else if (lanes.length > 0 && (remove ?? (await confirmRemoval(cli, name)))) {
      removeLines(file, content, lines);
      removed = true;
      io.note(`took ${count(lines.length, "variable")} out of ${name}`);
    } else if (lanes.length > 0)
      io.note(`${name} still holds the values. To take them out, run this again with --remove`);
    if (cli.json) io.json({ ...report, removed });
  } finally {
    await cli.ask("endImport", { id, linesRemoved: removed });
  }
}

async function confirmRemoval(cli: Cli, name: string): Promise<boolean> {
  if (!cli.canPrompt || !isTerminal(2)) return false;
  return (await import("../prompt.js")).confirm(`Take the imported lines out of ${printable(name)}?`);
}
