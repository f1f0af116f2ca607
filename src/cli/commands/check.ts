import type { Command } from "commander";
import { runChecks } from "../../broker/check.js";
import { selectLanes } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { EXIT } from "../../model/errors.js";
import { examples } from "./help.js";

const COLOURS = { ok: "green", note: "yellow", fail: "red" } as const;

export function define(command: Command, context: Context): void {
  command
    .argument("[lanes...]", "every lane, unless some are named")
    .addHelpText(
      "after",
      `\nReads capabilities and metadata, never a value. Exits 9 if a check fails.\n${examples("warden check", "warden check npm-publish --json")}`,
    )
    .action(async (ids: string[]) => {
      const results = await runChecks(
        context,
        await selectLanes(await context.catalog(), ids),
        ids.length > 0,
      );
      if (context.options.json) context.io.json(results);
      else
        context.io.table(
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
