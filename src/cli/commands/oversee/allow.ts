import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Allowed } from "../../../broker/allow.js";
import { readDotenv } from "../../../catalog/dotenv/parse.js";
import { formatOfFile } from "../../../credentials/locate.js";
import { ProjectFiles, upToRepository } from "../../../credentials/project-files.js";
import { readText } from "../../../credentials/read.js";
import { secretsOfFile, secretsOfVariables } from "../../../credentials/secrets.js";
import type { Field } from "../../../detect/fields.js";
import { readsAsName } from "../../../detect/names.js";
import { HARNESSES } from "../../../harness/harnesses.js";
import { usageError, WardenError } from "../../../model/errors.js";
import { Secret, valueFromBytes } from "../../../model/secret.js";
import { count, printable } from "../../../text/text.js";
import { VARIABLE_NAME } from "../../../model/catalog/variables.js";
import { homeFolder } from "../../../os/folders.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { readValue } from "../../input/value.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument(
      "[what...]",
      "variables, or files such as fixtures (default: a value from stdin or a prompt)",
    )
    .option("--list", "show what has been allowed")
    .option("--remove", "take these off the list")
    .remark("It allows the values that they hold now. A value in the store stays a secret.")
    .examples(
      "warden allow test/fixtures/keys.json",
      "warden allow MAP_TILES_KEY",
      "warden allow --list",
    )
    .action(async (names: string[], { list, remove }: { list?: true; remove?: true }) => {
      if (list) return printList(cli);
      return remove ? takeBack(cli, names) : allow(cli, names);
    });
}

async function printList(cli: Cli): Promise<void> {
  const listed = await cli.ask("listAllowed", null);
  if (cli.json) cli.io.json(listed);
  else if (listed.length > 0) cli.io.print(...listed.map(printable));
  else cli.io.note("nothing has been allowed");
}

async function takeBack(cli: Cli, names: string[]): Promise<void> {
  const listed = await cli.ask("listAllowed", null);
  const meant = names.map((name) => (listed.includes(name) ? name : resolve(cli.cwd(), name)));
  if (meant.length === 0 || !meant.every((name) => listed.includes(name)))
    throw usageError("--remove takes what the list has", "see `warden allow --list`");
  await cli.ask("disallow", { names: meant });
  cli.io.note(`secret again: ${meant.join(", ")}`);
}

async function allow(cli: Cli, names: string[]): Promise<void> {
  await cli.ask("permitAllowing", null);
  const all = names.length > 0 ? names.map((name) => valuesOf(cli, name)) : [await typedValue(cli)];
  await cli.ask("allow", { all });
  const rows = all.map(({ what, values }) => ({ what, values: values.length }));
  if (cli.json) cli.io.json(rows);
  for (const { what, values } of rows)
    cli.io.note(
      `${what}: ${count(values, "value")} will no longer be masked, unless stored in a lane`,
    );
}

async function typedValue(cli: Cli): Promise<Allowed> {
  const value = valueFromBytes(await readValue(cli, "the value that is no secret"), false);
  if (value.byteLength === 0)
    throw usageError("no value was given", "name a variable or a file, or pipe a value in");
  return { what: await cli.ask("fingerprint", { value }), values: [value] };
}

function valuesOf(cli: Cli, name: string): Allowed {
  const file = resolve(cli.cwd(), name);
  const isFile = statSync(file, { throwIfNoEntry: false })?.isFile() === true;
  const fields = isFile ? secretsIn(cli, file) : valuesOfVariable(cli, name);
  if (fields.length === 0)
    throw new WardenError(
      "missing",
      `warden finds no secret in ${name}`,
      "to allow one value, run `warden allow` alone",
    );
  const values = new Set(fields.map(({ value }) => value));
  return { what: isFile ? file : name, values: [...values].map((value) => new Secret(value)) };
}

function secretsIn({ env, folders }: Cli, file: string): Field[] {
  const text = readText(file);
  return [formatOfFile(file, env, folders, HARNESSES) ?? "settings", "settings" as const].flatMap(
    (format) => secretsOfFile(text, format),
  );
}

function valuesOfVariable(cli: Cli, name: string): Field[] {
  // No error repeats it, since it may be a value typed in the wrong place.
  if (!VARIABLE_NAME.test(name) || !readsAsName(name))
    throw usageError(
      "that is neither a file nor a variable's name",
      "to allow one value, run `warden allow` alone",
    );
  const project = new ProjectFiles(upToRepository(cli.cwd()), homeFolder(cli.env));
  project.refresh();
  const files = [...project.files.keys()];
  const fields = [...secretsOfVariables(cli.env), ...files.flatMap((file) => secretsIn(cli, file))];
  const imported = files.find((file) =>
    readDotenv(readText(file)).some((line) => line.kind === "moved" && line.name === name),
  );
  if (imported)
    throw usageError(
      `${name} of ${basename(imported)} is in the store`,
      "put its line back, which also allows it:",
      [`warden import --remove --public ${name}`],
    );
  return fields.filter((field) => field.name === name);
}
