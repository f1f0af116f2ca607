import type { Command } from "commander";
import { readMetadata, rollbackTarget } from "../../broker/recover/history.js";
import { admitWrite } from "../../broker/write/admit.js";
import { withFailureAudit } from "../../broker/write/record.js";
import { performWrite } from "../../broker/write/submit.js";
import { findServedLane } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { examples } from "./help.js";
import { parseVersion } from "./version-option.js";
import { reply, RULE_HELP } from "./write-reply.js";

export function define(command: Command, context: Context): void {
  command
    .argument("<lane>")
    .option(
      "--to <n>",
      "the version (default: the one just deleted, else the one before the current)",
      parseVersion,
    )
    .option("--message <text>", "why; a high-risk lane needs 10 or more characters")
    .addHelpText(
      "after",
      RULE_HELP +
        examples(
          'warden rollback npm-publish --message "the new token was rejected"',
          'warden rollback npm-publish --to 3 --message "back to the last good one"',
        ),
    )
    .action(async (id: string, options: { to?: number; message?: string }) => {
      const lane = await findServedLane(await context.catalog(), id);
      const intent = { mode: "rollback", message: options.message };
      const { to, outcome } = await withFailureAudit(context, lane, intent.mode, async () => {
        const base = await admitWrite(context, lane, "rollback", intent);
        const to = rollbackTarget(lane, await readMetadata(context, lane), options.to);
        return { to, outcome: await performWrite(context, lane, base, { action: "rollback", to }, intent) };
      });
      reply(context, lane, outcome, `restored version ${to} as version ${outcome.version ?? 0}`, {
        restored: to,
      });
    });
}
