import type { Cli } from "../../cli.js";
import { type Command, parseVersion } from "../../command.js";
import { printWrite, RULE_HELP } from "../../report/write.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<lane>")
    .option(
      "--to <n>",
      "the version (default: the one just deleted, else the one before the current)",
      parseVersion,
    )
    .option("--message <text>", "why; a high-risk lane needs 10 or more characters")
    .remark(RULE_HELP)
    .examples(
      'warden rollback npm-publish --message "the new token was rejected"',
      'warden rollback npm-publish --to 3 --message "back to the last good one"',
    )
    .action(async (lane: string, options: { to?: number; message?: string }) => {
      const { restored, ...written } = await cli.ask("rollback", { ...options, lane });
      printWrite(cli, written, `restored version ${restored} as version ${written.version ?? 0}`, {
        restored,
      });
    });
}
