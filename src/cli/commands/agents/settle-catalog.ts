// Shows a person what a session would serve, and asks about the edits that widen it.
import { locate } from "../../../model/store.js";
import { APPROVE_COMMAND, describeWidening } from "../../../rules/widening.js";
import { count } from "../../../text/text.js";
import type { Cli } from "../../cli.js";
import { atMost } from "../../report/session.js";

export interface Settled {
  file: string;
  /** Whether all of the catalog counts. */
  isApproved: boolean;
}

interface Options {
  yes?: true;
  /** A launcher started the session, so nobody is asked and nothing is approved. */
  isLaunched?: boolean;
}

export async function settleCatalog(cli: Cli, options: Options): Promise<Settled> {
  const { io } = cli;
  const { yes, isLaunched = false } = options;
  const review = await cli.ask("reviewCatalog", { isLaunched });
  const { id, file, firstLanes = [], widenings, notice } = review;
  if (notice) io.note(notice);
  if (id === undefined) return { file, isApproved: notice === undefined };
  if (firstLanes.length > 0) {
    const lines = firstLanes.map((lane) => `${lane.id}: ${locate(lane)}, ${lane.risk} risk`);
    io.note(
      `the first session with ${file}. It serves ${count(lines.length, "lane")}:`,
      ...atMost(lines),
    );
  }
  if (widenings.length === 0) return { file, isApproved: true };
  io.note(
    `${file} was edited in ways that let an agent do more:`,
    ...widenings.map(describeWidening),
  );
  if (yes ?? (await cli.confirm("Approve these edits?"))) {
    await cli.ask("approveCatalog", { id });
    io.note("approved");
    return { file, isApproved: true };
  }
  io.note(`they do not count in a session until a person runs \`${APPROVE_COMMAND}\``);
  return { file, isApproved: false };
}
