import type { ResultOf } from "../../../broker/broker.js";
import { describeAuthor } from "../../../model/history/authors.js";
import { timeToSeconds } from "../../../model/duration.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";

type Entry = ResultOf<"history">[number];

export function define(command: Command, cli: Cli): void {
  command
    .argument("<lane>")
    .remark("Newest first. It reads no value.")
    .examples("warden history npm-publish")
    .action(async (lane: string) => {
      const entries = await cli.ask("history", { lane });
      if (cli.json) cli.io.json(entries.map(asJson));
      else
        cli.io.table(
          ["VERSION", "TIME", "ACTION", "STATE", "AUTHOR", "MESSAGE"],
          entries.flatMap(rowsOf),
        );
    });
}

function asJson({
  version,
  createdAt,
  state,
  isCurrent,
  isExposed,
  written,
  deleted,
}: Entry): object {
  return {
    version,
    created_at: createdAt,
    state,
    current: isCurrent,
    exposed: isExposed,
    author: written?.by ?? null,
    agent: written?.agent ?? null,
    person: written?.person ?? null,
    session: written?.session ?? null,
    mode: written?.mode ?? null,
    message: written?.message ?? null,
    approved_by: written?.approvedBy ?? null,
    deleted_by: deleted?.by ?? null,
    deleted_message: deleted?.message ?? null,
  };
}

/** A deleted version has a second row, for its deletion. */
function rowsOf(entry: Entry): string[][] {
  const { version, state, written, deleted } = entry;
  const shownState = state === "readable" && entry.isCurrent ? "current" : state;
  const row = (time: string, author: typeof written): string[] => [
    `v${version}`,
    timeToSeconds(time),
    author?.mode ?? "-",
    entry.isExposed ? `${shownState}, exposed` : shownState,
    author ? describeAuthor(author) : "not recorded",
    author?.message ?? "",
  ];
  const writing = row(entry.createdAt, written);
  return deleted ? [row(deleted.at, deleted), writing] : [writing];
}
