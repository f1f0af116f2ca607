import type { Lane } from "../../../model/catalog/catalog.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { provides } from "../../report/lane.js";

export function define(command: Command, cli: Cli): void {
  command.examples("warden list", "warden list --json").action(async () => {
    const lanes = await cli.ask("list", null);
    const { io } = cli;
    if (cli.json) io.json(lanes);
    else if (lanes.length === 0)
      io.note("no lanes yet: add one with `warden import` or `warden catalog add`");
    else io.table(["LANE", "RISK", "OWNER", "PROVIDES", "TITLE"], lanes.map(row));
  });
}

function row(lane: Lane): string[] {
  return [lane.id, lane.risk, lane.owner || "-", provides(lane), lane.title ?? ""];
}
