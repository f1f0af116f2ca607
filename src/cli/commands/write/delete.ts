import { commandToRollBack } from "../../../model/store.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { printWrite, RULE_HELP } from "../../report/write.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<lane>")
    .option("--message <text>", "why, in 10 or more characters (required)")
    .remark(RULE_HELP)
    .examples('warden delete old-deploy-key --message "the service is retired"')
    .action(async (lane: string, { message }: { message?: string }) => {
      const written = await cli.ask("delete", { lane, message });
      const wayBack = `\`${commandToRollBack(lane)}\` brings it back`;
      printWrite(cli, written, `deleted version ${written.version ?? 0}; ${wayBack}`);
    });
}
