import { type Command, Option } from "commander";
import { put, type PutOptions } from "../../broker/write/put.js";
import { chooseField, findServedLane } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { fieldsOf } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { examples } from "./help.js";
import { reply, RULE_HELP } from "./write-reply.js";

export function define(command: Command, context: Context): void {
  command
    .usage("<lane> [options] [--from-exec -- COMMAND [ARG...]]")
    .argument("<lane>")
    .allowExcessArguments()
    .option("--field <field>", "the field to set, where the lane has several; the others stay")
    .option("--message <text>", "why; a high-risk lane needs 10 or more characters")
    .addOption(
      new Option("--from-file <file>", "take the value from a file, not from stdin").conflicts([
        "generate",
        "fromExec",
      ]),
    )
    .addOption(
      new Option("--generate", "store 256 random bits, as hexadecimal").conflicts([
        "fromExec",
        "sha256",
        "expect",
      ]),
    )
    .option("--from-exec", "take the value from the stdout of the command that follows")
    .option("--keep-token", "with --from-exec, leave the store's token in that command's environment")
    .option("--raw", "keep the final line end of a single line")
    .option("--expect <fingerprint>", "refuse unless the value has this `warden fingerprint`")
    .option("--sha256 <hex>", "refuse unless it has this hash; --expect is safer in a transcript")
    .option("--force", "pass the collapse guard; audited, and the operator is notified")
    .addHelpText(
      "after",
      RULE_HELP +
        examples(
          'warden put npm-publish --message "first publishing token"   # asks, without echo',
          'warden put session-key --generate --message "key for the new service"',
          'warden put deploy --message "quarterly rotation" --from-exec -- ./issue-key.sh',
          'warden put db --field password --from-file pw.txt --expect fp:... --message "from the DBA team"',
        ),
    )
    .action(async (id: string, options: PutOptions & { field?: string }) => {
      if (command.args.length > 1) throw valueAsArgument();
      if (options.fromExec && !context.childCommand[0])
        throw new WardenError("usage", "--from-exec needs a command", "put it last: --from-exec -- COMMAND");
      const lane = await findServedLane(await context.catalog(), id);
      // `--field name=value`, after the habit of `bao kv put`.
      if (options.field?.includes("=") && !fieldsOf(lane).includes(options.field)) throw valueAsArgument();
      const field = chooseField(lane, options.field);
      const { outcome, fingerprint } = await put(context, lane, field, options);
      const version = outcome.version ? ` as version ${outcome.version}` : "";
      reply(context, lane, outcome, `stored ${field}${version}, ${fingerprint}`, { field, fingerprint });
    });
}

function valueAsArgument(): WardenError {
  const hint =
    "treat a value that was typed here as exposed; pipe its successor in, or use --from-file, --generate or --from-exec";
  return new WardenError("usage", "put takes one lane, and never a value as an argument", hint);
}
