import { CommanderError } from "commander";
import { EXIT, usageError } from "../model/errors.js";
import { isTerminal } from "../os/terminal.js";
import type { Cli } from "./cli.js";
import { type BuildProgram, Command, STARTS_COMMAND } from "./command.js";
import { COMMANDS } from "./command-list.js";

declare const WARDEN_VERSION: string;

const buildProgram: BuildProgram = async (cli, wanted) => {
  const helpWidth = (): number => (isTerminal(1) ? process.stdout.columns : 100);
  const program = new Command("warden")
    .description(
      "Lets AI agents use secrets without seeing them.\nA lane is a name in catalog.yaml for one secret and the variables that it fills.",
    )
    .option(
      "--catalog <file>",
      "the catalog (default: WARDEN_CATALOG, else the nearest catalog.yaml)",
    )
    .option("--json", "print data and errors as JSON")
    .helpCommand(false)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => cli.io.raw(text),
      writeErr: (text) => cli.io.rawError(text),
      outputError: () => undefined,
      getOutHelpWidth: helpWidth,
      getErrHelpWidth: helpWidth,
      getOutHasColors: () => false,
      getErrHasColors: () => false,
    })
    .exitOverride()
    .examples(
      "warden import --remove",
      "warden run -- npm start",
      "warden session -- claude",
      "warden access --help",
    );
  cli.options = program.opts();
  const all = Object.entries(COMMANDS).flatMap(([heading, commands]) =>
    Object.entries(commands).map(([name, [summary, load]]) => ({ heading, name, summary, load })),
  );
  const called = all.filter(({ name }) => wanted(name));
  // Only without a command, since `taint` has a --version of its own.
  if (called.length === 0) program.version(WARDEN_VERSION);
  for (const { heading, name, summary, load } of called.length > 0 ? called : all) {
    const command = program.command(name).description(summary).helpGroup(heading);
    if (called.length > 0) (await load()).define(command, cli, buildProgram);
  }
  return program;
};

interface Arguments {
  own: string[];
  child: string[];
}

/** Separates warden's arguments from a child's, so that `--exec curl --json` leaves curl its option. */
function splitArguments(args: readonly string[]): Arguments {
  if (commandName(args) === "session") {
    const isOwn = (arg: string, at: number): boolean =>
      arg !== "--" &&
      (arg.startsWith("-") ||
        at <= args.indexOf("session") ||
        /^--(catalog|class|gateway)$/.test(args[at - 1] ?? ""));
    const end = args.findIndex((arg, at) => !isOwn(arg, at));
    return splitAt(args, end);
  }
  if (commandName(args) === "run") return splitAt(args, args.indexOf("--"));
  const start = args.findIndex((arg) => STARTS_COMMAND.includes(arg));
  if (start === -1) return splitAt(args, -1);
  // Between `--exec` and `--` there may be more of warden's options.
  const separator = args[start + 1]?.startsWith("-") ? args.indexOf("--", start) : -1;
  if (separator !== -1) return splitAt(args, separator);
  const firstWord = args.findIndex((arg, at) => at > start && !arg.startsWith("-"));
  return splitAt(args, firstWord);
}

/** A `--` at `end` belongs to neither part. With an `end` of -1, there is no child. */
function splitAt(args: readonly string[], end: number): Arguments {
  if (end === -1) return { own: [...args], child: [] };
  return { own: args.slice(0, end), child: args.slice(args[end] === "--" ? end + 1 : end) };
}

function commandName(args: readonly string[]): string | undefined {
  return args.find((arg, at) => !arg.startsWith("-") && args[at - 1] !== "--catalog");
}

export async function runProgram(cli: Cli, args: readonly string[]): Promise<void> {
  const { own, child } = splitArguments(args[0] === "help" ? [...args.slice(1), "--help"] : args);
  const name = commandName(own);
  cli.childCommand = child;
  const program = await buildProgram(cli, (candidate) => candidate === name);
  try {
    await program.parseAsync(own, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    if (error.code === "commander.help") {
      process.exitCode = EXIT.usage;
      return;
    }
    if (/^(get|read|exec)$/.test(name ?? "")) {
      throw usageError(
        usageMessage(error),
        "deliver a secret with `warden access LANE --exec -- COMMAND`",
      );
    }
    if (name === "run" && child.length === 0 && error.code === "commander.unknownOption")
      throw usageError(usageMessage(error), "put the command after `--`: `warden run -- COMMAND`");
    const known = program.commands.some((command) => command.name() === name);
    throw usageError(usageMessage(error), `see \`warden ${known ? `${name ?? ""} ` : ""}--help\``);
  }
}

/** Commander quotes what it rejects, which may be a value typed in the wrong place. */
function usageMessage({ message }: CommanderError): string {
  return message
    .replace(/^error: /, "")
    .replace(/(unknown option '[^=']*)=.*'/s, "$1'")
    .replace(/(unknown option '-[^-]).+'/s, "$1'")
    .replace(/argument '.*' is invalid/s, "has an invalid argument")
    .replace(/(too many arguments.*?got \d+).*/s, "$1")
    .replaceAll("\n", " ");
}
