import type { Option } from "commander";
import type { Cli } from "../cli.js";
import { type BuildProgram, type Command, STARTS_COMMAND } from "../command.js";

/** What may stand for the last of `words`, from the commands' own declarations. */
export async function suggest(
  cli: Cli,
  buildProgram: BuildProgram,
  words: readonly string[],
): Promise<string[]> {
  const typed = words.slice(0, -1);
  const current = words.at(-1) ?? "";
  if (typed.some((word) => STARTS_COMMAND.includes(word))) return [];
  const program = await buildProgram(cli, (name) => typed.includes(name));
  let command: Command = program;
  let awaitingValue: Option | undefined;
  let position = 0;
  const options = (): Option[] => [...command.options, ...program.options];
  for (const word of typed) {
    if (awaitingValue) {
      if (awaitingValue.long === "--catalog") cli.options.catalog = word;
      awaitingValue = undefined;
    } else if (word.startsWith("-")) {
      awaitingValue = options().find(({ long, required }) => long === word && required);
    } else {
      const subcommand = command.commands.find((candidate) => candidate.name() === word);
      if (subcommand) command = subcommand;
      else position++;
    }
  }

  const candidates = async (): Promise<readonly string[]> => {
    if (awaitingValue) return choicesFor(cli, awaitingValue);
    if (current.startsWith("-"))
      return [...options().flatMap(({ long, hidden }) => (long && !hidden ? long : [])), "--help"];
    if (command.commands.length > 0) return command.commands.map((subcommand) => subcommand.name());
    const last = command.registeredArguments.at(-1);
    return choicesFor(
      cli,
      command.registeredArguments[position] ?? (last?.variadic ? last : undefined),
    );
  };
  return [...new Set(await candidates())].filter((candidate) => candidate.startsWith(current));
}

async function choicesFor(
  cli: Cli,
  slot: Pick<Option, "name" | "argChoices"> | undefined,
): Promise<string[]> {
  if (/^lanes?$/i.test(slot?.name() ?? ""))
    return (await cli.ask("list", null)).map(({ id }) => id);
  return slot?.argChoices ?? [];
}
