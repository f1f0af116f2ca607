import { Option } from "commander";
import { formatAge } from "../../../model/duration.js";
import { EXIT, usageError } from "../../../model/errors.js";
import { needsAttention, type TaintReport } from "../../../model/history/taint.js";
import type { Cli } from "../../cli.js";
import { type Command, parseVersion } from "../../command.js";
import type { Cell } from "../../io.js";

interface Options {
  mark?: true;
  clear?: true;
  field?: string;
  version?: number;
  message?: string;
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[lanes...]", "every lane, unless some are named")
    .option("--mark", "record that the value was exposed")
    .option("--field <field>", "with --mark, only this field")
    .option("--version <n>", "with --mark, this version in place of the current one", parseVersion)
    .option("--message <text>", "with --mark, what happened; never the value")
    .addOption(new Option("--clear", "remove the mark (for people)").conflicts("mark"))
    .remark(
      "A report exits 0 when every lane is clean or rotated, and 9 when one is tainted, unconfirmed or unknown.",
    )
    .examples(
      "warden taint",
      'warden taint npm-publish --mark --message "printed by a failing test"',
      "warden taint npm-publish --clear",
    )
    .action(async (ids: string[], options: Options) => {
      const { mark, clear, field, version, message } = options;
      if ((mark ?? clear) && ids.length === 0)
        throw usageError("--mark and --clear need a lane", "name it: `warden taint LANE --mark`");
      if (!mark && (field ?? version ?? (clear ? undefined : message)) !== undefined) {
        throw usageError(
          "--field, --version and --message need --mark",
          "add --mark, or leave them out",
        );
      }
      const fields = field === undefined ? undefined : [field];
      if (mark) await cli.ask("markExposed", { lanes: ids, version, message, fields });
      if (clear) await cli.ask("clearMark", { lanes: ids });
      const reports = await cli.ask("taint", { lanes: ids });
      if (cli.json) cli.io.json(reports);
      else
        cli.io.table(
          ["LANE", "STATE", "OWNER", "AGE", "EXPOSED", "CURRENT", "DETAIL"],
          reports.map(row),
        );
      if (!mark && !clear && reports.some(needsAttention)) process.exitCode = EXIT.finding;
      if (
        !cli.json &&
        reports.some(({ state }) => state === "tainted" || state === "unconfirmed")
      ) {
        cli.io.note(
          "revoke each exposed value where it was issued, then store its successor with `warden put LANE`",
        );
      }
    });
}

function row(report: TaintReport): Cell[] {
  const versions = [report.exposed_version, report.current_version].map((version) =>
    version === null ? "-" : `v${version}`,
  );
  const state: Cell = { text: report.state, colour: needsAttention(report) ? "red" : "green" };
  return [
    report.lane,
    state,
    report.owner ?? "-",
    report.exposed_at === null ? "-" : formatAge(report.exposed_at),
    ...versions,
    report.detail,
  ];
}
