import type { Command } from "commander";
import { admitWrite } from "../../broker/write/admit.js";
import { withFailureAudit } from "../../broker/write/record.js";
import { performWrite } from "../../broker/write/submit.js";
import { findServedLane } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { lanesOn } from "../../model/catalog.js";
import { MissingSecret } from "../../model/store.js";
import { shellWord } from "../../model/text.js";
import { examples } from "./help.js";
import { reply, RULE_HELP } from "./write-reply.js";

export function define(command: Command, context: Context): void {
  command
    .argument("<lane>")
    .option("--message <text>", "why, in 10 or more characters (required)")
    .addHelpText(
      "after",
      RULE_HELP + examples('warden delete old-deploy-key --message "the service is retired"'),
    )
    .action(async (id: string, { message }: { message?: string }) => {
      const catalog = await context.catalog();
      const lane = await findServedLane(catalog, id);
      const intent = { mode: "delete", message };
      const outcome = await withFailureAudit(context, lane, intent.mode, async () => {
        const base = await admitWrite(context, lane, "delete", intent);
        if (base.fields.size === 0) throw new MissingSecret(lane, base.version);
        return performWrite(context, lane, base, { action: "delete" }, intent);
      });
      const others = lanesOn(catalog, lane).flatMap((other) => (other.id === lane.id ? [] : other.id));
      if (others.length > 0) context.io.note(`the same secret is behind ${others.join(", ")}`);
      const wayBack = `\`warden rollback ${shellWord(lane.id)}\` brings it back`;
      reply(context, lane, outcome, `deleted version ${outcome.version ?? 0}; ${wayBack}`);
    });
}
