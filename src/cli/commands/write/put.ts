import { Option } from "commander";
import type { PutRequest } from "../../../broker/write/put.js";
import { usageError } from "../../../model/errors.js";
import { valueAsArgument } from "../../../model/secret.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { RULE_HELP } from "../../report/write.js";
import { giveValue, printStored } from "../../write-value.js";

interface Options extends Omit<PutRequest, "mode" | "lane" | "from"> {
  fromFile?: string;
  generate?: true;
  fromExec?: true;
  keepToken?: true;
}

export function define(command: Command, cli: Cli): void {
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
    .option(
      "--additive",
      "with --from-exec: the old credential stays valid, so the new one may wait for review",
    )
    .option(
      "--keep-token",
      "with --from-exec, leave the store's token in that command's environment",
    )
    .option("--raw", "keep the final line end of a single line")
    .option("--expect <fingerprint>", "refuse unless the value has this `warden fingerprint`")
    .option("--sha256 <hex>", "refuse unless it has this hash; --expect is safer in a transcript")
    .option("--force", "pass the collapse guard; audited, and the operator is notified")
    .remark(RULE_HELP)
    .examples(
      'warden put npm-publish --message "first publishing token"   # asks, without echo',
      'warden put session-key --generate --message "key for the new service"',
      'warden put deploy --message "quarterly rotation" --from-exec -- ./issue-key.sh',
      'warden put db --field password --from-file pw.txt --expect fp:... --message "from the DBA team"',
    )
    .action(async (lane: string, options: Options) => {
      if (command.args.length > 1) throw valueAsArgument();
      await put(cli, lane, options);
    });
}

async function put(cli: Cli, lane: string, options: Options): Promise<void> {
  const { field, message, raw, force, additive, sha256, expect, fromExec } = options;
  if (fromExec && !cli.childCommand[0])
    throw usageError("--from-exec needs a command", "put it last: --from-exec -- COMMAND");
  if (additive && !fromExec) throw usageError("--additive is for --from-exec", "leave it out");
  const write = await cli.ask("beginWrite", {
    mode: "put",
    from: originOf(options),
    lane,
    field,
    message,
    raw,
    force,
    additive,
    sha256,
    expect,
  });
  const result = await giveValue(cli, write, options);
  if (result) printStored(cli, write, result, { field: write.name });
}

function originOf({ fromExec, generate }: Options): PutRequest["from"] {
  if (fromExec) return "command";
  return generate ? "random" : "input";
}
