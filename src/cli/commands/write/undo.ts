import { Option } from "commander";
import type { LaneUndo, UndoRequest } from "../../../broker/recover/undo.js";
import { isInSpan } from "../../../model/history/authors.js";
import { parseDuration } from "../../../model/duration.js";
import { EXIT, explain, usageError } from "../../../model/errors.js";
import { startOfSession } from "../../../model/session.js";
import { count } from "../../../text/text.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";

interface Options {
  agent?: string;
  since?: string;
  session?: string;
  for?: string;
  everyone?: true;
  message?: string;
  dryRun?: true;
  yes?: true;
}

interface Result {
  status: "planned" | "left" | "done" | "queued" | "failed";
  exit?: number;
  version?: number;
  proposal?: string;
  error?: string;
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--agent <id>", "the agent, as `warden audit` and `warden history` name it")
    .option("--since <duration>", "with --agent, how far back, such as 30m or 1h")
    .addOption(
      new Option(
        "--for <person>",
        "with --agent, that person's agent in place of your own",
      ).conflicts("session"),
    )
    .addOption(
      new Option("--everyone", "with --agent, everyone's agents of that name").conflicts([
        "for",
        "session",
      ]),
    )
    .option("--session <id>", "in place of all those, one session")
    .option("--message <text>", "why")
    .option("--dry-run", "show the plan, and stop")
    .option("--yes", "on a terminal, do not ask")
    .remark(
      "It shows its plan first, and leaves alone what someone has changed since, and what an import stored.\nEach revert is a new version or a soft delete, which `warden rollback` can take back.",
    )
    .examples(
      "warden undo --session 20270102-093000-4f2a9c",
      "warden undo --agent claude --since 1h --dry-run",
    )
    .action((options: Options) => runUndo(cli, options));
}

/** The writes that the options ask for, and those in words. */
function chosenWrites(options: Options): { span: UndoRequest; who: string; when: string } {
  const { agent, since, session, everyone } = options;
  if (session !== undefined && (agent ?? since) === undefined)
    return {
      span: { session, since: startOfSession(session) },
      who: `session ${session}`,
      when: "",
    };
  if (session !== undefined || agent === undefined || since === undefined)
    throw usageError(
      "undo needs --agent with --since, or --session alone",
      "see `warden undo --help`",
    );
  const span = {
    agent,
    for: options.for,
    everyone,
    since: Date.now() - parseDuration(since, "--since") * 1000,
  };
  return { span, who: agent, when: ` in the last ${since.replace(/\d$/, "$&s")}` };
}

async function runUndo(cli: Cli, options: Options): Promise<void> {
  const { span, who, when } = chosenWrites(options);
  const { dryRun, yes, message = `undo the writes of ${who}${when}` } = options;
  const { io, json } = cli;
  const plans = await cli.ask("planUndo", span);
  const reverts = plans.filter((plan) => plan.revert).length;
  const rows = plans.map(({ lane, revert, detail }) => [
    lane,
    `${revert ? "" : "leave alone: "}${detail}`,
  ]);
  if (plans.length === 0)
    io.note(
      `${who} wrote to no lane of this catalog${when}; \`warden audit --event write\` shows who did`,
    );
  else if (!json) io.table(["LANE", "PLAN"], rows);
  const asks = reverts > 0 && !dryRun && !yes && cli.canPrompt;
  const proceeds = asks ? await cli.confirm(`Revert ${count(reverts, "secret")}?`) : !dryRun;

  const report = [];
  for (const plan of plans) {
    const { exit, ...result } = await carryOut(cli, plan, { span, message }, proceeds);
    process.exitCode ??= exit;
    report.push({
      lane: plan.lane,
      action: plan.revert?.change.action ?? "leave",
      detail: plan.detail,
      ...result,
    });
  }
  if (json) {
    io.json(report);
    return;
  }
  if (!proceeds && reverts > 0) io.note("nothing was changed");
  // They are not rejected here, since one may hold the only copy of a key.
  const { items } = await cli.ask("listReviews", null);
  const waiting = items.filter(
    ({ agent, session, user }) => agent && isInSpan(span, { by: agent, session, user }),
  ).length;
  if (waiting > 0)
    io.note(`\`warden review list\` still has ${count(waiting, "request")} from ${who}`);
}

async function carryOut(
  cli: Cli,
  plan: LaneUndo,
  why: { span: UndoRequest; message: string },
  proceeds: boolean,
): Promise<Result> {
  const { io, json } = cli;
  if (!plan.revert) return { status: "left", exit: plan.isStuck && EXIT.finding };
  if (!proceeds) return { status: "planned" };
  try {
    const { version, proposal } = await cli.ask("undo", {
      ...why,
      lane: plan.lane,
      from: plan.revert.from,
    });
    const done =
      plan.revert.change.action === "delete" ? "deleted" : `restored as version ${version ?? 0}`;
    if (!json) io.print(`${plan.lane}: ${proposal === undefined ? done : `queued as ${proposal}`}`);
    return proposal === undefined
      ? { status: "done", version }
      : { status: "queued", proposal, exit: EXIT.queued };
  } catch (error) {
    const failure = explain(error);
    if (!json) io.error(failure, false);
    return { status: "failed", error: failure.message, exit: EXIT[failure.code] };
  }
}
