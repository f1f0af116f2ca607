import { Argument, Option } from "commander";
import type { Cli } from "../cli.js";
import type { BuildProgram, Command } from "../command.js";
import { SCRIPTS } from "../completion/scripts.js";
import { suggest } from "../completion/suggest.js";

export function define(command: Command, cli: Cli, buildProgram: BuildProgram): void {
  command
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .addOption(new Option("--suggest", "complete the words on stdin").hideHelp())
    .examples(
      'eval "$(warden completion bash)"',
      'eval "$(warden completion zsh)"',
      "warden completion fish | source",
    )
    .action(async (shell: keyof typeof SCRIPTS, options: { suggest?: true }) => {
      if (options.suggest) {
        const words = (await cli.io.readStdin(1024 * 1024)).toString().split("\n").slice(0, -1);
        cli.io.print(...(await suggest(cli, buildProgram, words)));
      } else cli.io.raw(SCRIPTS[shell]);
    });
}
