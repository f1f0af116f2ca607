import { Command } from "../../src/cli/command.js";
import { COMMANDS } from "../../src/cli/command-list.js";

/** Every command and subcommand, from their own declarations. `runs` is false for one that only groups others. */
export async function everyCommand(): Promise<{ name: string; runs: boolean }[]> {
  const program = new Command("warden");
  for (const [name, [, load]] of Object.values(COMMANDS).flatMap(Object.entries))
    (await load()).define(program.command(name), {});
  const below = (parent, prefix) =>
    parent.commands.flatMap((command) => [
      { name: prefix + command.name(), runs: command.commands.length === 0 },
      ...below(command, `${prefix}${command.name()} `),
    ]);
  return below(program, "");
}
