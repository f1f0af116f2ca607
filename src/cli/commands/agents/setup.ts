import { relative } from "node:path";
import { Option } from "commander";
import { HARNESS_NAMES } from "../../../harness/harnesses.js";
import { managedSettings } from "../../../harness/setup/managed.js";
import { setup, type SetupRequest } from "../../../harness/setup/setup.js";
import { EXIT } from "../../../model/errors.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";

export function define(command: Command, cli: Cli): void {
  const collect = (names: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...names.split(","),
  ];
  command
    .option(
      "--harness <name>",
      `${HARNESS_NAMES}; may be repeated (default: those in use)`,
      collect,
    )
    .option("--user", "set up your home folder, not the project")
    .option("--dry-run", "say what would change, and change nothing")
    .addOption(
      new Option("--check", "exit 9 if the set-up is missing, old or altered").conflicts("remove"),
    )
    .option("--remove", "take the set-up out again")
    .addOption(
      new Option(
        "--managed",
        "print the settings by which an organisation requires a session",
      ).conflicts(["user", "check", "remove", "dryRun"]),
    )
    .examples(
      "warden setup",
      "warden setup --harness claude --harness codex --dry-run",
      "warden setup --user --check",
      "warden setup --remove",
      "warden setup --managed --harness claude",
    )
    .action(async (request: SetupRequest & { managed?: true }) => {
      if (request.managed) return printManaged(cli, request.harness);
      const { io, env, folders, buildCache, namedCatalog } = cli;
      const cwd = cli.cwd();
      const surroundings = { env, folders, buildCache, namedCatalog, cwd, node: process.execPath };
      const { steps, advice, hasFinding } = await setup(surroundings, request);
      if (hasFinding) process.exitCode = EXIT.finding;
      if (cli.json) {
        io.json({ steps, advice });
        return;
      }
      const rows = steps.map(({ harness, part, file, result }) => [
        harness,
        part,
        request.user ? file : relative(cwd, file),
        result,
      ]);
      if (rows.length > 0) io.table(["HARNESS", "PART", "FILE", "RESULT"], rows);
      for (const { message, commands } of advice) io.note(message, ...commands);
    });
}

async function printManaged({ io, json }: Cli, harnesses?: string[]): Promise<void> {
  const { text, notes } = await managedSettings(harnesses);
  if (json) io.json({ text, notes });
  else io.raw(`${text}\n`);
  for (const note of notes) io.note(note);
}
