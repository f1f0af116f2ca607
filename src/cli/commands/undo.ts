import type { Command } from "commander";
import { type LaneUndo, planUndo, revert } from "../../broker/recover/undo.js";
import { listReviews } from "../../broker/review/review.js";
import type { Context } from "../../context.js";
import { parseDuration } from "../../model/duration.js";
import { EXIT, explain } from "../../model/errors.js";
import { count } from "../../model/text.js";
import { isTerminal } from "../../os/terminal.js";
import { confirm } from "../prompt.js";
import { examples } from "./help.js";

interface Options {
  agent: string;
  since: string;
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

export function define(command: Command, context: Context): void {
  command
    .requiredOption("--agent <id>", "the agent, as `warden audit` and `warden history` name it")
    .requiredOption("--since <duration>", "how far back, such as 30m or 1h")
    .option("--message <text>", "why")
    .option("--dry-run", "show the plan, and stop")
    .option("--yes", "on a terminal, do not ask")
    .addHelpText(
      "after",
      "\nIt shows its plan first, and leaves alone what someone has changed since. Each revert is a new\nversion or a soft delete, which `warden rollback` can take back.\n" +
        examples("warden undo --agent claude --since 1h --dry-run", "warden undo --agent claude --since 1h"),
    )
    .action(
      async ({
        agent,
        since,
        dryRun,
        yes,
        message = `undo the writes of ${agent} in the last ${since}`,
      }: Options) => {
        const { io, options } = context;
        const plans = await planUndo(context, {
          agent,
          since: Date.now() - parseDuration(since, "--since") * 1000,
        });
        const reverts = plans.filter((plan) => plan.revert).length;
        if (plans.length === 0)
          io.note(
            `${agent} wrote to no lane of this catalog in the last ${since}; \`warden audit --event write\` shows who did`,
          );
        else if (!options.json)
          io.table(
            ["LANE", "PLAN"],
            plans.map((plan) => [plan.lane.id, `${plan.revert ? "" : "leave alone: "}${plan.detail}`]),
          );
        const asks =
          reverts > 0 &&
          !dryRun &&
          !yes &&
          !options.json &&
          context.caller.kind === "person" &&
          isTerminal(0);
        const proceeds = asks ? await confirm(`Revert ${count(reverts, "secret")}?`) : !dryRun;

        const report = [];
        for (const plan of plans) {
          const { exit, ...result } = await carryOut(context, plan, message, proceeds);
          process.exitCode ??= exit;
          report.push({
            lane: plan.lane.id,
            action: plan.revert?.change.action ?? "leave",
            detail: plan.detail,
            ...result,
          });
        }
        if (options.json) {
          io.json(report);
          return;
        }
        if (!proceeds && reverts > 0) io.note("nothing was changed");
        // They are not rejected here, since one may hold the only copy of a key.
        const waiting = (await listReviews(context)).items.filter((item) => item.agent === agent).length;
        if (waiting > 0)
          io.note(`\`warden review list\` still has ${count(waiting, "request")} from ${agent}`);
      },
    );
}

async function carryOut(
  context: Context,
  plan: LaneUndo,
  message: string,
  proceeds: boolean,
): Promise<Result> {
  const { io, options } = context;
  if (!plan.revert) return { status: "left", exit: plan.isStuck && EXIT.finding };
  if (!proceeds) return { status: "planned" };
  try {
    const { version, proposal } = await revert(context, plan.lane, plan.revert, message);
    const done = plan.revert.change.action === "delete" ? "deleted" : `restored as version ${version ?? 0}`;
    if (!options.json)
      io.print(`${plan.lane.id}: ${proposal === undefined ? done : `queued as ${proposal}`}`);
    return proposal === undefined
      ? { status: "done", version }
      : { status: "queued", proposal, exit: EXIT.queued };
  } catch (error) {
    const failure = explain(error);
    if (!options.json) io.error(failure, false);
    return { status: "failed", error: failure.message, exit: EXIT[failure.code] };
  }
}
