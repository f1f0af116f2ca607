import type { Command } from "commander";
import { provides } from "../../broker/lanes/usage.js";
import type { Context } from "../../context.js";
import type { Lane } from "../../model/catalog.js";
import { examples } from "./help.js";

export function define(command: Command, context: Context): void {
  command.addHelpText("after", examples("warden list", "warden list --json")).action(async () => {
    const { lanes } = await context.catalog();
    const { io } = context;
    if (context.options.json) io.json(lanes);
    else if (lanes.length === 0)
      io.note("no lanes yet: add one with `warden import FILE` or `warden catalog add`");
    else io.table(["LANE", "RISK", "OWNER", "PROVIDES", "TITLE"], lanes.map(row));
  });
}

function row(lane: Lane): string[] {
  return [lane.id, lane.risk, lane.owner || "-", provides(lane), lane.title ?? ""];
}
