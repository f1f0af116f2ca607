import { EXIT } from "../../../model/errors.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";

const COLOURS = { ok: "green", note: "yellow", fail: "red" } as const;

export function define(command: Command, cli: Cli): void {
  command
    .argument("[lanes...]", "every lane, unless some are named")
    .remark("Reads capabilities and metadata, never a value. Exits 9 if a check fails.")
    .examples("warden check", "warden check npm-publish --json")
    .action(async (ids: string[]) => {
      const results = await cli.ask("check", { lanes: ids });
      if (cli.json) cli.io.json(results);
      else
        cli.io.table(
          [],
          results.map(({ status, check, lane, detail }) => [
            { text: status, colour: COLOURS[status] },
            lane ? `lane ${lane}` : check,
            detail,
          ]),
        );
      if (results.some(({ status }) => status === "fail")) process.exitCode = EXIT.finding;
    });
}
