import type { RequestOf } from "../../../broker/broker.js";
import { EXIT, usageError, WardenError } from "../../../model/errors.js";
import { valueAsArgument } from "../../../model/secret.js";
import { count, printable, shellWord } from "../../../text/text.js";
import { isTerminal } from "../../../os/terminal.js";
import { REVIEW_RULE } from "../../../rules/writes.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { addLaneOptions, type LaneOptions, noteStaleLine } from "../../input/dotenv-lines.js";
import { readValue } from "../../input/value.js";
import { printWrite, RULE_HELP } from "../../report/write.js";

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
    .action(async (name: string | undefined, { env, share, bringHome, ...options }: Options) => {
      if (command.args.length > 1) throw valueAsArgument("set takes one name");
      const where = cli.whereabouts(env);
      if (share && name !== undefined && !options.local && !options.generate) {
        const written = await cli.ask("share", { ...options, name, where });
        printWrite(cli, written, `shared ${name}`, { variable: name });
      } else if (bringHome && name === undefined && options.lane !== undefined) {
        const variables = await cli.ask("bringHome", { lane: options.lane });
        if (cli.json) cli.io.json({ lane: options.lane, variables });
      } else if (share ?? bringHome)
        throw usageError("--share takes a name, and --bring-home a lane", "as in:", [
          "warden set NAME --share",
          "warden set --lane LANE --bring-home",
        ]);
      else if (name !== undefined) await setOne(cli, { ...options, name, where });
      else if (options.generate ?? options.local) {
        const option = options.local ? "--local" : "--generate";
        throw usageError(`${option} needs a name`, `as in \`warden set NAME ${option}\``);
      } else await setWanted(cli, { ...options, where });
    });
}

/** With a `reason`, an empty answer skips the variable, and then it returns false. */
async function setOne(cli: Cli, request: RequestOf<"beginSet">, reason?: string): Promise<boolean> {
  const { name, generate } = request;
  const { id, lane, risk, file } = await cli.ask("beginSet", request);
  if (reason) cli.io.note(`${name} for ${lane}: ${reason}`);
  if (risk === "low") cli.io.note(`${lane} is low risk, so an agent may print this value`);
  const input = generate ? undefined : await readValue(cli, printable(`${name} for ${lane}`));
  if (reason && input?.toString().trim() === "") return false;
  const { written, fingerprint, waits, isNew } = await cli.ask("set", { id, input });
  if (file && !written?.proposal) noteStaleLine(cli, name, file);
  if (isNew && request.local)
    cli.io.note(`the catalog now names ${name}, so commit it; the value stays yours`);
  if (waits) cli.io.note(`${lane} is a draft, because ${waits}`);
  const done = written
    ? `stored ${name}${written.version ? ` as version ${written.version}` : ""}`
    : `${name} has this value already`;
  // The usual words, that a new secret lands, would seem to say the opposite.
  const asChange = `${name} is a change to ${lane}, which keeps all its variables in one secret, and an agent's change waits for a person`;
  const isQueuedAddition =
    isNew && written?.proposal !== undefined && written.reason === REVIEW_RULE;
  printWrite(
    cli,
    isQueuedAddition ? { ...written, reason: asChange } : (written ?? { lane, version: 0 }),
    `${done}, ${fingerprint}`,
    {
      variable: name,
      fingerprint,
    },
  );
  if (waits) process.exitCode = EXIT.queued;
  return true;
}

async function setWanted(cli: Cli, options: Omit<RequestOf<"beginSet">, "name">): Promise<void> {
  const wanted = await cli.ask("wantedVariables", { lane: options.lane, where: options.where });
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
  const left: string[] = [];
  const where = { cwd: options.where.cwd };
  for (const { name, lane, file, reason } of wanted) {
    const isAnswered = await setOne(cli, { ...options, name, lane, file, where }, reason).catch(
      (error: unknown) => {
        if (!(error instanceof WardenError)) throw error;
        cli.io.error(error, cli.json);
        process.exitCode ??= EXIT[error.code];
        return true;
      },
    );
    if (!isAnswered) left.push(name);
  }
  if (left.length > 0)
    throw new WardenError(
      "missing",
      `skipped: ${left.join(", ")}`,
      "run the same command again once you have them",
    );
}
