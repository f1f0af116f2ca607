import type { Context } from "../../context.js";
import { locate } from "../../store/store.js";
import { askGit } from "../../support/git.js";
import { count } from "../../support/text.js";
import { boundaryNote, execCommand } from "../usage.js";
import { isNamedLikeSecret } from "../../mask/names.js";
import type { DotenvFile } from "./source.js";
import type { Stored } from "./store-lanes.js";

/** Says by name what became of each variable, and returns the same for `--json`. */
export async function reportImport(
  context: Context,
  name: string,
  source: DotenvFile,
  stored: readonly Stored[],
): Promise<object> {
  const { io } = context;
  const note = (message: string, names: readonly string[]): void => {
    if (names.length > 0) io.note(`${message}: ${names.join(", ")}`);
  };
  const lanes = stored.map(({ plan: { lane, values }, added, proposal, waits }) => {
    const variables = [...values.values()].map((variable) => variable.name);
    const [path, there] = [locate(lane), values.size - added.length];
    const outcome = proposal === undefined ? "stored and read back" : `queued for review as ${proposal}`;
    const parts = [
      added.length > 0 && `${count(added.length, "variable")} ${outcome}`,
      there > 0 && `${there} already stored`,
    ];
    io.note(`${lane.id} (${path}): ${parts.filter(Boolean).join(", ")}`);
    if (waits) io.note(`${lane.id} is a draft, because ${waits}`);
    return { id: lane.id, path, variables, public: lane.public ?? [], added, proposal };
  });
  const namesOf = (key: "isPlain" | "hasReference"): string[] =>
    source.variables.filter((variable) => variable[key]).map((variable) => variable.name);
  const publicFields = lanes.flatMap((lane) => lane.public);
  note("public, so not masked", publicFields);
  note(
    "masked like secrets until a person imports the file",
    namesOf("isPlain").filter((plain) => context.caller.kind === "agent" && !publicFields.includes(plain)),
  );
  if (context.caller.kind === "person")
    note(
      "masked wherever they appear; if one is no secret, add it to the lane's `public` and run `warden policy apply`",
      source.variables
        .map((variable) => variable.name)
        .filter((each) => !isNamedLikeSecret(each) && !publicFields.includes(each)),
    );
  note("stored as written, with no $ reference expanded", namesOf("hasReference"));
  const skipped = source.skipped.map(({ line, name: variable, reason }) => ({
    line,
    name: variable,
    reason,
  }));
  for (const { line, name: variable, reason } of skipped)
    io.note(`${name}:${line}: ${variable ?? "this line"} was not imported: ${reason}`);
  if (stored.length === 0) {
    io.note(`nothing to import from ${name}`);
    return { lanes, skipped };
  }
  if ((await askGit(["rev-list", "-1", "--all"], source.file, context.env))?.stdout)
    io.note(`${name} is in git's history, where its values stay readable: rotate them`);
  const isNew = stored.some(({ plan }) => plan.entry);
  const boundary = isNew && boundaryNote(await context.catalog(), "what was imported");
  if (boundary) io.note(boundary);
  const command = execCommand(stored.map(({ plan }) => plan.lane));
  if (!context.options.json) {
    io.note(`in place of ${name}, run:`);
    io.print(command);
  }
  return { lanes, skipped, command };
}
