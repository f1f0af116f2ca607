import { realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Command } from "commander";
import { rememberSecretFile } from "../../audit/secret-files.js";
import { requirePerson } from "../../boundary/person-only.js";
import { storeLanes } from "../../broker/import/store-lanes.js";
import { type DotenvFile, openDotenv } from "../../catalog/dotenv/file.js";
import type { Variable } from "../../catalog/dotenv/parse.js";
import { type Placement, planLanes } from "../../catalog/dotenv/plan.js";
import type { Context } from "../../context.js";
import { type Catalog, isServed } from "../../model/catalog.js";
import { EXIT, WardenError } from "../../model/errors.js";
import { count, printable, shellWord } from "../../model/text.js";
import { isTerminal } from "../../os/terminal.js";
import { listOf } from "./catalog-flags.js";
import { examples } from "./help.js";
import { reportImport } from "./import-report.js";

interface Options extends Placement {
  public?: string[];
  remove?: boolean;
}

export function define(command: Command, context: Context): void {
  command
    .argument("<file>", "a dotenv file")
    .option("--public <names...>", "variables that are not secret, besides plain settings such as PORT=3000")
    .option("--remove", "take the imported lines out of the file, without asking")
    .option("--split", "make one lane for each variable")
    .option("--id <id>", "the lane's name (default: from the file's); with --split, a prefix")
    .option("--owner <name>", "the lane's owner (default: you)")
    .option("--mount <mount>", "default: secret")
    .option("--path <path>", "default: one particular to this project; with --split, a folder")
    .addHelpText(
      "after",
      examples("warden import .env", "warden import .env.production --public DB_HOST DB_USER --remove"),
    )
    .action((file: string, options: Options) => runImport(context, file, options));
}

async function runImport(context: Context, name: string, options: Options): Promise<void> {
  const { io, caller } = context;
  const catalog = await context.catalog();
  const source = openDotenv(resolve(context.cwd, name));
  const again = `warden import ${shellWord(name)}`;
  if (options.public)
    requirePerson(context, "make a field public", `${again} --public NAME`, { mode: "import" });
  const isPublic = publicTest(source, listOf(options.public) ?? [], catalog);
  const owner = options.owner ?? (caller.kind === "person" ? caller.id : undefined);
  const mayBePublic = (variable: Variable): boolean => caller.kind === "person" && isPublic(variable);
  const plans = planLanes(catalog, source.file, source.variables, mayBePublic, { ...options, owner });

  let removed = false;
  try {
    const stored = await storeLanes(context, plans, `imported from ${basename(source.file)}`);
    const report = await reportImport(context, name, source, stored);
    if (stored.some(({ proposal, waits }) => proposal ?? waits)) {
      process.exitCode = EXIT.queued;
      io.note(
        `${name} is unchanged. Once a person has approved (\`warden review list\`), run this again to finish`,
      );
    } else if (plans.length > 0) {
      removed = await offerRemoval(context, name, source, options.remove);
    }
    if (context.options.json) io.json({ ...report, removed });
  } finally {
    // A file that gave no variable at all may be no dotenv file.
    const leftBehind = source.skipped.some((line) => line.holdsValue && (line.name ?? plans[0]));
    if (leftBehind || (!removed && !source.variables.every(isPublic))) {
      rememberSecretFile(context.folders, realpathSync(source.file), plans[0]?.lane.id);
    }
  }
}

async function offerRemoval(
  context: Context,
  name: string,
  source: DotenvFile,
  remove: boolean | undefined,
): Promise<boolean> {
  if (!(remove ?? (await confirmRemoval(context, name)))) {
    context.io.note(`${name} still holds the values. To take them out, run this again with --remove`);
    return false;
  }
  source.removeVariables();
  context.io.note(`took ${count(source.variables.length, "variable")} out of ${name}`);
  return true;
}

function publicTest(
  { variables, skipped, file }: DotenvFile,
  names: readonly string[],
  { lanes }: Catalog,
): (variable: Variable) => boolean {
  const present = new Set([...variables, ...skipped].map(({ name }) => name));
  // So that an import with --remove can be run twice.
  const isPublicAlready = (name: string): boolean =>
    lanes.filter(isServed).some((lane) => lane.public?.includes(lane.env?.[name] ?? ""));
  const stray = names.find((name) => !present.has(name) && !isPublicAlready(name));
  if (stray !== undefined) {
    const which = /^[A-Z_]+\d?$/.test(stray) ? stray : "a variable";
    throw new WardenError(
      "usage",
      `--public names ${which} that ${file} does not set`,
      "give names as the file spells them; for one that is imported already, add it to the lane's `public` and run `warden policy apply`",
    );
  }
  return ({ name, isPlain }) => isPlain || names.includes(name);
}

async function confirmRemoval({ caller, options }: Context, name: string): Promise<boolean> {
  if (caller.kind === "agent" || options.json || !isTerminal(0) || !isTerminal(2)) return false;
  const { confirm } = await import("../prompt.js");
  return confirm(`Take the imported lines out of ${printable(name)}?`);
}
