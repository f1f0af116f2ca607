import { Option } from "commander";
import { ENV_FORMATS, type EnvFormat } from "../../../model/delivery.js";
import { isTerminal } from "../../../os/terminal.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { stillExported } from "../../delivery/exported.js";
import { carryOut } from "../../delivery/deliver.js";

interface Options {
  env?: string;
  format?: EnvFormat;
  unsafeStdout?: true;
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--env <name>", "the MODE of .env.MODE (default: NODE_ENV, else development)")
    .addOption(new Option("--format <format>", "default: shell").choices(ENV_FORMATS))
    .option("--unsafe-stdout", "print the values even to a terminal")
    .examples('eval "$(warden env)"', 'eval "$(warden env --env production)"')
    .action(async ({ env, format = cli.json ? "json" : "shell", unsafeStdout }: Options) => {
      const delivery = {
        mode: "env",
        format,
        toTerminal: isTerminal(1),
        unsafe: unsafeStdout ?? false,
      } as const;
      const permit = await cli.ask("env", { where: cli.whereabouts(env), delivery });
      await carryOut(cli, { delivery, exported: await stillExported(cli) }, permit);
    });
}
