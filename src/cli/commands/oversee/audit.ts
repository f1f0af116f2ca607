import { Option } from "commander";
import type { AuditFilter } from "../../../broker/audit.js";
import { EVENT_KINDS } from "../../../model/audit-event.js";
import { parseDuration } from "../../../model/duration.js";
import { count } from "../../../text/text.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { printDigest, printLog } from "../../report/audit.js";

interface Options extends Omit<AuditFilter, "since"> {
  since: string;
  digest?: true;
}

export function define(command: Command, cli: Cli): void {
  command
    .option("--since <duration>", "how far back", "7d")
    .option("--digest", "refusals, and the whole team's overrides, taint and reviews, at a glance")
    .option("--lane <id>", "only this lane")
    .option("--agent <id>", "only this agent")
    .option("--caller <id>", "only this agent or person")
    .option("--session <id>", "only this session")
    .addOption(new Option("--event <kind>", "only this kind of event").choices(EVENT_KINDS))
    .option("--mode <mode>", "only this mode, such as exec, put or approve")
    .option("--outcome <outcome>", "only this outcome: ok, queued, or an error's code")
    .examples(
      "warden audit --digest",
      "warden audit --since 1h --agent claude",
      "warden audit --event refusal --json",
    )
    .action(async ({ since, digest, ...wanted }: Options) => {
      const filter = { ...wanted, since: Date.now() - parseDuration(since, "--since") * 1000 };
      const { folder, damaged } = await (digest ? printDigest : printLog)(cli, filter, since);
      if (damaged > 0)
        cli.io.note(
          `warning: skipped ${count(damaged, "line")} in ${folder}: damaged, or from a newer warden`,
        );
    });
}
