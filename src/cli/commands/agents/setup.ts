import { basename, relative } from "node:path";
import { Option } from "commander";
import { describeLaunchers, setupAlways } from "../../../harness/always/always.js";
import { HARNESS_NAMES } from "../../../harness/harnesses.js";
import { managedSettings } from "../../../harness/setup/managed.js";
import { setup, type SetupRequest, type SetupSurroundings } from "../../../harness/setup/setup.js";
import { EXIT } from "../../../model/errors.js";
import { agentInSession, objectUnlessPerson } from "../../../rules/caller.js";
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
    .addOption(
      new Option(
        "--always",
        "make harnesses start in a session, from your shells and editors",
      ).conflicts(["user", "managed"]),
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
      "warden setup --always",
      "warden setup",
      "warden setup --harness claude --harness codex --dry-run",
      "warden setup --user --check",
      "warden setup --remove",
      "warden setup --managed --harness claude",
    )
    .action(async (request: SetupRequest & { managed?: true; always?: true }) => {
      if (request.managed) return printManaged(cli, request.harness);
      if (request.always) return runAlways(cli, request);
      const cwd = cli.cwd();
      const surroundings = surroundingsOf(cli);
      const { steps, advice, hasFinding, isSessionRequired } = await setup(surroundings, request);
      if (request.check)
        advice.push(...(await describeLaunchers(surroundings, isSessionRequired === true)));
      if (hasFinding) process.exitCode = EXIT.finding;
      if (cli.json) {
        cli.io.json({ steps, advice });
        return;
      }
      const rows = steps.map(({ harness, part, file, result }) => [
        harness,
        part,
        request.user ? file : relative(cwd, file),
        result,
      ]);
      if (rows.length > 0) cli.io.table(["HARNESS", "PART", "FILE", "RESULT"], rows);
      for (const { message, commands } of advice) cli.io.note(message, ...commands);
    });
}

function surroundingsOf(cli: Cli): SetupSurroundings {
  const { env, folders, buildCache, namedCatalog } = cli;
  return { env, folders, buildCache, namedCatalog, cwd: cli.cwd(), node: process.execPath };
}

async function runAlways(cli: Cli, request: SetupRequest): Promise<void> {
  const { io, sessionFolder } = cli;
  if (!request.check && !request.dryRun) {
    // Inside a session the caller is an agent, whatever its variables say.
    const caller = sessionFolder
      ? agentInSession(cli.caller, basename(sessionFolder), "agent")
      : cli.caller;
    const command = `warden setup --always${request.remove ? " --remove" : ""}`;
    const objection = objectUnlessPerson(caller, "change how harnesses start", command);
    if (objection) throw objection;
  }
  const { steps, advice, hasFinding } = await setupAlways(surroundingsOf(cli), request);
  if (hasFinding) process.exitCode = EXIT.finding;
  if (cli.json) {
    io.json({ steps, advice });
    return;
  }
  const rows = steps.map(({ part, file, result }) => [part, file, result]);
  if (rows.length > 0) io.table(["PART", "FILE", "RESULT"], rows);
  for (const { message, commands } of advice) io.note(message, ...commands);
}

async function printManaged({ io, json }: Cli, harnesses?: string[]): Promise<void> {
  const { text, notes } = await managedSettings(harnesses);
  if (json) io.json({ text, notes });
  else io.raw(`${text}\n`);
  for (const note of notes) io.note(note);
}
