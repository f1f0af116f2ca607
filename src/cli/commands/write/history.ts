import { describeAuthor } from "../../../model/history/authors.js";
import { timeToSeconds } from "../../../model/duration.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<lane>")
    .remark("Newest first. It reads no value.")
    .examples("warden history npm-publish")
    .action(async (lane: string) => {
      const entries = await cli.ask("history", { lane });
      if (cli.json) {
        cli.io.json(
          entries.map(({ version, createdAt, state, isCurrent, isExposed, written, deleted }) => ({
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
          })),
        );
        return;
      }
      const rows = entries.flatMap(
        ({ version, createdAt, state, isCurrent, isExposed, written, deleted }) => {
          const states = [
            state === "readable" && isCurrent ? "current" : state,
            ...(isExposed ? ["exposed"] : []),
          ];
          const row = (time: string, author: typeof written): string[] => [
            `v${version}`,
            timeToSeconds(time),
            author?.mode ?? "-",
            states.join(", "),
            author ? describeAuthor(author) : "not recorded",
            author?.message ?? "",
          ];
          return [...(deleted ? [row(deleted.at, deleted)] : []), row(createdAt, written)];
        },
      );
      cli.io.table(["VERSION", "TIME", "ACTION", "STATE", "AUTHOR", "MESSAGE"], rows);
    });
}
