import { realpathSync } from "node:fs";
import type { CatalogReview } from "../../../broker/session/approval.js";
import type { Ending } from "../../../child/foreground.js";
import { FILTERED_PROGRAMS } from "../../../harness/harnesses.js";
import { EXIT } from "../../../model/errors.js";
import { locate } from "../../../model/store.js";
import { count } from "../../../text/text.js";
import { APPROVE_COMMAND, describeWidening } from "../../../rules/widening.js";
import { type NestedRequest, runNested } from "../../../session/nested.js";
import { runSession } from "../../../session/session.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { atMost, reportEnd } from "../../report/session.js";

interface Options {
  class?: string;
  isolate?: true;
  yes?: true;
}

export function define(command: Command, cli: Cli): void {
  command
    .usage("[options] -- HARNESS [ARG...]")
    .argument(
      "[command...]",
      `${FILTERED_PROGRAMS.join(", ")}; any other runs with its model requests unfiltered`,
    )
    .option("--class <class>", "the agent's class, for lanes that have `agents`")
    .option(
      "--isolate",
      "also hide warden's keys, its store and your token file (Linux, with bubblewrap)",
    )
    .option("--yes", "approve the edits of the catalog that widen access")
    .remark(
      "With no command it only shows those edits, and asks. A running session takes the approval at once.",
    )
    .examples(
      "warden session -- claude",
      "warden session --class deploy -- codex",
      "warden session --yes",
    )
    .action(async (_: string[], options: Options) => {
      const command = cli.childCommand;
      const warden = [process.execPath, realpathSync(process.argv[1] ?? "")];
      const note = (message: string): void => cli.io.note(message);
      const nested = await startNested(cli, options, { command, warden, note });
      if (nested) {
        process.exitCode = nested.status;
        if (nested.wasInterrupted) process.kill(process.pid, "SIGINT");
        return;
      }
      const review = await cli.ask("reviewCatalog", null);
      const isApproved = await settleCatalog(cli, review, options);
      if (command.length === 0) {
        if (isApproved)
          cli.io.note(
            "no edit of the catalog waits. Start a session with `warden session -- claude`",
          );
        else process.exitCode = EXIT.queued;
        return;
      }
      const end = await runSession(cli, {
        command,
        agentClass: options.class ?? (cli.env.WARDEN_AGENT_CLASS || undefined),
        isolate: options.isolate === true,
        catalogFile: review.file,
        warden,
        note,
      });
      process.exitCode = end.status;
      reportEnd(cli.io, end, [
        ...(options.class ? ["--class", options.class] : []),
        ...(options.isolate ? ["--isolate"] : []),
      ]);
      if (end.breach) throw end.breach;
      if (end.wasInterrupted) process.kill(process.pid, "SIGINT");
    });
}

/** Inside a session a harness joins that session. It can approve nothing, and choose no class or isolation. */
async function startNested(
  cli: Cli,
  options: Options,
  request: Pick<NestedRequest, "command" | "warden" | "note">,
): Promise<Ending | undefined> {
  const { env, sessionFolder: session } = cli;
  if (session === undefined || (options.class ?? options.isolate ?? options.yes)) return undefined;
  const openRelay = (): Promise<string | undefined> => cli.ask("openRelay", null);
  return runNested({ ...request, env, cwd: cli.cwd(), session, openRelay });
}

/** Returns whether all of the catalog counts. */
async function settleCatalog(cli: Cli, review: CatalogReview, { yes }: Options): Promise<boolean> {
  const { io } = cli;
  const { id, file, firstLanes = [], widenings } = review;
  if (firstLanes.length > 0) {
    const lines = firstLanes.map((lane) => `${lane.id}: ${locate(lane)}, ${lane.risk} risk`);
    io.note(
      `the first session with ${file}. It serves ${count(lines.length, "lane")}:`,
      ...atMost(lines),
    );
  }
  if (widenings.length === 0) return true;
  io.note(
    `${file} was edited in ways that let an agent do more:`,
    ...widenings.map(describeWidening),
  );
  if (yes ?? (await cli.confirm("Approve these edits?"))) {
    await cli.ask("approveCatalog", { id });
    io.note("approved");
    return true;
  }
  io.note(`they do not count in a session until a person runs \`${APPROVE_COMMAND}\``);
  return false;
}
