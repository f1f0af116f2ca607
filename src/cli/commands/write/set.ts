import type { SetRequest } from "../../../broker/variables/set.js";
import { EXIT, usageError, WardenError } from "../../../model/errors.js";
import { valueAsArgument } from "../../../model/secret.js";
import { count, shellWord } from "../../../text/text.js";
import { isTerminal } from "../../../os/terminal.js";
import { REVIEW_RULE } from "../../../rules/writes.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { addLaneOptions, type LaneOptions, noteStaleLine } from "../../input/dotenv-lines.js";
import { printWrite, RULE_HELP } from "../../report/write.js";
import { giveValue, printStored } from "../../write-value.js";

interface Options extends LaneOptions {
  message?: string;
  generate?: true;
  local?: true;
  share?: true;
  bringHome?: true;
  force?: true;
}

export function define(command: Command, cli: Cli): void {
  addLaneOptions(command)
    .argument("[name]", "the variable; with none, each that is missing or requested is asked for")
    .allowExcessArguments()
    .option("--local", "for you alone, as a line in .env.local is")
    .option("--share", "move your own value to the lane that the team shares")
    .option(
      "--bring-home",
      "move the values of a .env.local lane from the server to your own store",
    )
    .option("--generate", "store 256 random bits, as hexadecimal")
    .option("--message <text>", "why; an agent needs 10 or more characters")
    .option("--force", "pass the collapse guard; audited, and the operator is notified")
    .remark(`The value comes from stdin, or from a prompt without echo.\n${RULE_HELP}`)
    .examples(
      "warden set STRIPE_KEY",
      "warden set SESSION_SECRET --env production --generate",
      "warden set",
    )
    .action(async (name: string | undefined, options: Options) => {
      if (command.args.length > 1) throw valueAsArgument("set takes one name");
      if (options.share ?? options.bringHome) await move(cli, name, options);
      else if (name === undefined) await setWanted(cli, options);
      else {
        const { lane, local, env } = options;
        await setOne(cli, { name, lane, local, where: cli.whereabouts(env) }, options);
      }
    });
}

/** --share and --bring-home move values that are stored already. */
async function move(cli: Cli, name: string | undefined, options: Options): Promise<void> {
  const { lane, message, env } = options;
  if (options.share && name !== undefined && !options.local && !options.generate) {
    const written = await cli.ask("share", { name, lane, message, where: cli.whereabouts(env) });
    printWrite(cli, written, `shared ${name}`, { variable: name });
  } else if (options.bringHome && name === undefined && lane !== undefined) {
    const variables = await cli.ask("bringHome", { lane });
    if (cli.json) cli.io.json({ lane, variables });
  } else
    throw usageError("--share takes a name, and --bring-home a lane", "as in:", [
      "warden set NAME --share",
      "warden set --lane LANE --bring-home",
    ]);
}

/** `reason` says why the value is wanted. With one, an empty answer skips it and returns false. */
async function setOne(
  cli: Cli,
  variable: Pick<SetRequest, "name" | "lane" | "local" | "file" | "where">,
  { message, force, generate }: Options,
  reason?: string,
): Promise<boolean> {
  const from = generate ? "random" : "input";
  const write = await cli.ask("beginWrite", { mode: "set", from, message, force, ...variable });
  const { name, lane, dotenvFile } = write;
  if (reason) cli.io.note(`${name} for ${lane}: ${reason}`);
  if (write.risk === "low") cli.io.note(`${lane} is low risk, so an agent may print this value`);
  const result = await giveValue(cli, write, { maySkip: Boolean(reason) });
  if (!result) return false;

  const { written, isNew, waits } = result;
  if (dotenvFile && !written?.proposal) noteStaleLine(cli, name, dotenvFile);
  if (isNew && variable.local)
    cli.io.note(`the catalog now names ${name}, so commit it; the value stays yours`);
  if (waits) cli.io.note(`${lane} is a draft, because ${waits}`);
  // The usual reason says that a new secret lands at once, which would confuse here.
  if (isNew && written?.proposal !== undefined && written.reason === REVIEW_RULE)
    written.reason = `${name} is a change to ${lane}, which keeps all its variables in one secret, and an agent's change waits for a person`;
  printStored(cli, write, result, { variable: name });
  if (waits) process.exitCode = EXIT.queued;
  return true;
}

async function setWanted(cli: Cli, options: Options): Promise<void> {
  if (options.generate ?? options.local) {
    const option = options.local ? "--local" : "--generate";
    throw usageError(`${option} needs a name`, `as in \`warden set NAME ${option}\``);
  }
  const wanted = await cli.ask("wantedVariables", {
    lane: options.lane,
    where: cli.whereabouts(options.env),
  });
  if (wanted.length === 0) cli.io.note("nothing is missing or requested");
  // With several, a script could not know which value is taken for which.
  if (wanted.length > 1 && !isTerminal(0)) {
    const commands = wanted.map(
      ({ name, lane, file, reason }) =>
        `warden set ${name}${file ? "" : ` --lane ${shellWord(lane)}`}  # ${reason}`,
    );
    throw usageError(
      `${wanted.length} values are wanted, and there is no terminal to ask on`,
      "pipe each into:",
      commands,
    );
  }
  if (wanted.length > 0 && isTerminal(0))
    cli.io.note(`${count(wanted.length, "value")} to give; Enter skips one`);
  const skipped: string[] = [];
  const where = { cwd: cli.cwd() };
  for (const { name, lane, file, reason } of wanted) {
    try {
      const isAnswered = await setOne(cli, { name, lane, file, where }, options, reason);
      if (!isAnswered) skipped.push(name);
    } catch (error) {
      if (!(error instanceof WardenError)) throw error;
      cli.io.error(error, cli.json);
      process.exitCode ??= EXIT[error.code];
    }
  }
  if (skipped.length > 0)
    throw new WardenError(
      "missing",
      `skipped: ${skipped.join(", ")}`,
      "run the same command again once you have them",
    );
}
