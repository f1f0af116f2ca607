import type { Imported } from "../../broker/import/import.js";
import { count } from "../../model/text.js";
import { askGit } from "../../os/git.js";
import type { Cli } from "../cli.js";

/** Says by name what became of each variable, and returns the same for `--json`. `name` is the file as typed. */
export async function reportImport(
  cli: Cli,
  name: string,
  file: string,
  imported: Imported,
): Promise<object> {
  const { io } = cli;
  const { skipped, remarks, boundaryNote, command } = imported;
  const lanes = imported.lanes.map(({ waits, ...lane }) => {
    const { id, path, variables, added, proposal } = lane;
    const outcome = proposal === undefined ? "stored and read back" : `queued for review as ${proposal}`;
    const there = variables.length - added.length;
    const parts = [
      added.length > 0 && `${count(added.length, "variable")} ${outcome}`,
      there > 0 && `${there} already stored`,
    ];
    io.note(`${id} (${path}): ${parts.filter(Boolean).join(", ")}`);
    if (waits) io.note(`${id} is a draft, because ${waits}`);
    return lane;
  });
  for (const [remark, names] of remarks) if (names.length > 0) io.note(`${remark}: ${names.join(", ")}`);
  for (const { line, name: variable, reason } of skipped)
    io.note(`${name}:${line}: ${variable ?? "this line"} was not imported: ${reason}`);
  if (lanes.length === 0) {
    io.note(`nothing to import from ${name}`);
    return { lanes, skipped };
  }
  if ((await askGit(["rev-list", "-1", "--all"], file, cli.env))?.stdout)
    io.note(`${name} is in git's history, where its values stay readable: rotate them`);
  if (boundaryNote) io.note(boundaryNote);
  if (!cli.json) {
    io.note(`in place of ${name}, run:`);
    io.print(command);
  }
  return { lanes, skipped, command };
}
