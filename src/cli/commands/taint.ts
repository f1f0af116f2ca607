import { type Command, Option } from "commander";
import { clearMark, markExposed } from "../../broker/exposure/mark.js";
import { needsAttention, reportTaint, type TaintReport } from "../../broker/exposure/taint.js";
import { chooseField, selectLanes } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { formatAge } from "../../model/duration.js";
import { EXIT, WardenError } from "../../model/errors.js";
import type { Cell } from "../io.js";
import { examples } from "./help.js";
import { parseVersion } from "./version-option.js";

interface Options {
  mark?: true;
  clear?: true;
  field?: string;
  version?: number;
  message?: string;
}

export function define(command: Command, context: Context): void {
  command
    .argument("[lanes...]", "every lane, unless some are named")
    .option("--mark", "record that the value was exposed")
    .option("--field <field>", "with --mark, only this field")
    .option("--version <n>", "with --mark, this version in place of the current one", parseVersion)
    .option("--message <text>", "with --mark, what happened; never the value")
    .addOption(new Option("--clear", "remove the mark (for people)").conflicts("mark"))
    .addHelpText(
      "after",
      "\nA report exits 0 when every lane is clean or rotated, and 9 when one is tainted, unconfirmed or unknown.\n" +
        examples(
          "warden taint",
          'warden taint npm-publish --mark --message "printed by a failing test"',
          "warden taint npm-publish --clear",
        ),
    )
    .action(async (ids: string[], options: Options) => {
      const { mark, clear, field, version, message } = options;
      if ((mark ?? clear) && ids.length === 0)
        throw new WardenError(
          "usage",
          "--mark and --clear need a lane",
          "name it: `warden taint LANE --mark`",
        );
      if (!mark && (field ?? version ?? (clear ? undefined : message)) !== undefined) {
        throw new WardenError(
          "usage",
          "--field, --version and --message need --mark",
          "add --mark, or leave them out",
        );
      }
      // A dynamic lane stores nothing: each use gets its own credential.
      const lanes = (await selectLanes(await context.catalog(), ids)).filter(
        (lane) => ids.length > 0 || lane.engine !== "dynamic",
      );
      for (const lane of lanes) {
        if (mark)
          await markExposed(context, lane, {
            version,
            message,
            fields: field === undefined ? undefined : [chooseField(lane, field)],
          });
        if (clear) await clearMark(context, lane);
      }
      const reports = await reportTaint(await context.store(), lanes);
      if (context.options.json) context.io.json(reports);
      else
        context.io.table(["LANE", "STATE", "OWNER", "AGE", "EXPOSED", "CURRENT", "DETAIL"], reports.map(row));
      if (!mark && !clear && reports.some(needsAttention)) process.exitCode = EXIT.finding;
      if (
        !context.options.json &&
        reports.some(({ state }) => state === "tainted" || state === "unconfirmed")
      ) {
        context.io.note(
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
