import { realpathSync } from "node:fs";
import type { CatalogReview } from "../../broker/session/approval.js";
import { ROUTES } from "../../harness/routes/index.js";
import { EXIT } from "../../model/errors.js";
import { locate } from "../../model/store.js";
import { count } from "../../model/text.js";
import { APPROVE_COMMAND, describeWidening, WAITING_EDITS } from "../../rules/widening.js";
import type { FilterReport } from "../../session/filter/filter.js";
import { runSession, type SessionEnd } from "../../session/session.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";
import type { Io } from "../io.js";

interface Options {
  class?: string;
  isolate?: true;
  yes?: true;
}

const MOST_LINES = 20;

export function define(command: Command, cli: Cli): void {
  command
    .usage("[options] -- HARNESS [ARG...]")
    .argument(
      "[command...]",
      `${Object.keys(ROUTES).join(", ")}; any other runs with its model requests unfiltered`,
    )
    .option("--class <class>", "the agent's class, for lanes that have `agents`")
    .option("--isolate", "also hide warden's keys, its store and your token file (Linux, with bubblewrap)")
    .option("--yes", "approve the edits of the catalog that widen access")
    .remark(
      "With no command it only shows those edits, and asks. A running session takes the approval at once.",
    )
    .examples("warden session -- claude", "warden session --class deploy -- codex", "warden session --yes")
    .action(async (_: string[], options: Options) => {
      const command = cli.childCommand;
      const review = await cli.ask("reviewCatalog", null);
      const isApproved = await settleCatalog(cli, review, options);
      if (command.length === 0) {
        if (isApproved)
          cli.io.note("no edit of the catalog waits. Start a session with `warden session -- claude`");
        else process.exitCode = EXIT.queued;
        return;
      }
      const end = await runSession(cli, {
        command,
        agentClass: options.class ?? (cli.env.WARDEN_AGENT_CLASS || undefined),
        isolate: options.isolate === true,
        catalogFile: review.file,
        warden: [process.execPath, realpathSync(process.argv[1] ?? "")],
        note: (message) => cli.io.note(message),
      });
      process.exitCode = end.status;
      reportEnd(cli.io, end);
      if (end.breach) throw end.breach;
      if (end.wasInterrupted) process.kill(process.pid, "SIGINT");
    });
}

/** Returns whether all of the catalog counts. */
async function settleCatalog(cli: Cli, review: CatalogReview, { yes }: Options): Promise<boolean> {
  const { io } = cli;
  const { id, file, firstLanes = [], widenings } = review;
  if (firstLanes.length > 0) {
    const lines = firstLanes.map((lane) => `${lane.id}: ${locate(lane)}, ${lane.risk} risk`);
    io.note(`the first session with ${file}. It serves ${count(lines.length, "lane")}:`, ...atMost(lines));
  }
  if (widenings.length === 0) return true;
  io.note(`${file} was edited in ways that let an agent do more:`, ...widenings.map(describeWidening));
  if (yes ?? (cli.canPrompt && (await (await import("../prompt.js")).confirm("Approve these edits?")))) {
    await cli.ask("approveCatalog", { id });
    io.note("approved");
    return true;
  }
  io.note(`they do not count in a session until a person runs \`${APPROVE_COMMAND}\``);
  return false;
}

function atMost(lines: readonly string[]): string[] {
  const more = lines.length - MOST_LINES;
  return [...lines.slice(0, MOST_LINES), ...(more > 0 ? [`and ${more} more`] : [])];
}

function reportEnd(io: Io, { id, writes, widenings, filter }: SessionEnd): void {
  if (filter) reportFilter(io, filter);
  if (widenings.length > 0) io.note(WAITING_EDITS, ...atMost(widenings.map(describeWidening)));
  if (writes > 0)
    io.note(
      `the agent made ${count(writes, "write")}; \`warden undo --session ${id}\` reverts the session's`,
    );
}

function reportFilter(io: Io, { state, missedHook, masked, refusals, unread }: FilterReport): void {
  const counted = (pairs: [string, number][]): string[] =>
    atMost(pairs.map(([what, times]) => `${what}: ${times}`));
  const requests = count(state.requests, "model request");
  if (masked.length > 0) {
    io.note(`masked in ${requests}:`, ...counted(masked.toSorted((a, b) => b[1] - a[1])));
    io.note(
      `the local transcript of ${state.harness} still holds those values, and resuming it without a session would send them; \`warden scan --redact\` overwrites those that the catalog has, and marks them as exposed`,
    );
  } else
    io.note(
      state.requests > 0
        ? `filtered ${requests}, with nothing to mask`
        : "no model request came through the filter",
    );
  if (state.stopped > 0)
    io.note(
      `warning: ${state.harness} left the filter's route, and was stopped ${count(state.stopped, "time")}`,
    );
  if (missedHook)
    io.note(
      `warning: ${state.harness} never ran the session's hook, so no tool call was checked for its route or for a marker`,
    );
  if (refusals.length > 0) io.note("requests that were not sent:", ...counted(refusals));
  if (unread.length > 0)
    io.note(
      "warning: these could not be read, so their secrets may have gone unmasked:",
      ...atMost(unread.map((pair) => pair.join(": "))),
    );
}
