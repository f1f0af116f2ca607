import { type Command, Option } from "commander";
import { auditFolder } from "../../audit/log.js";
import { readRecords } from "../../audit/read.js";
import type { Context } from "../../context.js";
import type { AuditEvent, AuditRecord } from "../../model/audit-event.js";
import { parseDuration } from "../../model/duration.js";
import { count } from "../../model/text.js";
import { printDigest, printRecords } from "./audit-print.js";
import { examples } from "./help.js";

const EVENTS: AuditEvent["event"][] = [
  "delivery",
  "refusal",
  "unsafe-print",
  "write",
  "override",
  "review",
  "taint",
  "catalog",
  "policy",
];
const FILTERS = ["lane", "caller", "event", "mode", "outcome"] as const;

interface Options extends Partial<Record<(typeof FILTERS)[number], string>> {
  since: string;
  agent?: string;
  digest?: true;
}

export function define(command: Command, context: Context): void {
  command
    .option("--since <duration>", "how far back", "7d")
    .option("--digest", "refusals, overrides, open taint and waiting reviews at a glance")
    .option("--lane <id>", "only this lane")
    .option("--agent <id>", "only this agent")
    .option("--caller <id>", "only this agent or person")
    .addOption(new Option("--event <kind>", "only this kind of event").choices(EVENTS))
    .option("--mode <mode>", "only this mode, such as exec, put or approve")
    .option("--outcome <outcome>", "only this outcome: ok, queued, or an error's code")
    .addHelpText(
      "after",
      examples(
        "warden audit --digest",
        "warden audit --since 1h --agent claude",
        "warden audit --event refusal --json",
      ),
    )
    .action(async (options: Options) => {
      const { io, folders } = context;
      const asJson = context.options.json === true;
      const since = Date.now() - parseDuration(options.since, "--since") * 1000;
      const filters = FILTERS.filter((key) => options[key] !== undefined);
      let damaged = 0;
      function* matching(): Generator<AuditRecord> {
        for (const record of readRecords(folders, since, { onDamage: () => damaged++ })) {
          const isTheirs = options.agent === undefined || (record.agent && record.caller === options.agent);
          if (isTheirs && filters.every((key) => record[key] === options[key])) yield record;
        }
      }
      if (options.digest) {
        const { countRecords, openItems } = await import("../../broker/audit.js");
        const digest = {
          since: new Date(since).toISOString(),
          ...countRecords(matching()),
          ...(await openItems(context)),
        };
        if (asJson) io.json(digest);
        else printDigest(io, options.since, digest);
      } else if (printRecords(io, matching(), asJson) === 0 && !asJson)
        io.note(`no event of the last ${options.since} matches in ${auditFolder(folders)}`);
      if (damaged > 0)
        io.note(
          `warning: skipped ${count(damaged, "line")} in ${auditFolder(folders)}: damaged, or from a newer warden`,
        );
    });
}
