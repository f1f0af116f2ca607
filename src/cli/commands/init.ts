import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Command, Option } from "commander";
import { ADD_COMMAND } from "../../broker/lanes/usage.js";
import { CATALOG_NAME } from "../../catalog/load.js";
import type { Context } from "../../context.js";
import type { Catalog } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { slug } from "../../model/names.js";
import { errorCode, writeAtomically } from "../../os/files.js";
import { flow } from "../../yaml/render.js";
import { examples } from "./help.js";
import schema from "../../../catalog.schema.json" with { type: "json" };

const SCHEMA_NAMES = ["catalog.schema.json", "warden.schema.json"];
const SCHEMA = `${JSON.stringify(schema, null, 2)}\n`;
const ADDRESS_VARIABLES = ["BAO_ADDR", "BAO_AGENT_ADDR", "VAULT_ADDR", "VAULT_AGENT_ADDR"];

export function define(command: Command, context: Context): void {
  command
    .addOption(
      new Option("--store <kind>", "default: openbao if a server address is set, else local").choices([
        "local",
        "openbao",
      ]),
    )
    .addHelpText("after", examples("warden init", "warden init --store local"))
    .action((options: { store?: Catalog["store"] }) => init(context, options.store));
}

function init(context: Context, chosen: Catalog["store"] | undefined): void {
  const { env, io } = context;
  const file = resolve(context.cwd, context.options.catalog ?? (env.WARDEN_CATALOG || CATALOG_NAME));
  const folder = dirname(file);
  if (!existsSync(folder))
    throw new WardenError("usage", `the folder ${folder} does not exist`, "create it first");
  const address = ADDRESS_VARIABLES.find((variable) => env[variable]);
  const store = chosen ?? (address ? "openbao" : "local");
  const name = slug(basename(folder)) || "project";
  const schemaName = SCHEMA_NAMES.find((candidate) => isFreeOrOurs(join(folder, candidate)));
  const pointer = schemaName ? `# yaml-language-server: $schema=./${schemaName}\n` : "";
  if (!create(file, pointer + template(name, store))) {
    throw new WardenError(
      "conflict",
      `${file} already exists, and is unchanged`,
      "see its lanes with `warden list`, or name another file with --catalog",
    );
  }
  // A copy beside the catalog works offline and in every clone.
  if (schemaName) create(join(folder, schemaName), SCHEMA);
  context.audit({ event: "catalog", mode: "init", outcome: "ok" });
  if (context.options.json) io.json({ file, name, store });
  const where =
    store === "local" ? "the local store, encrypted on this machine" : "your OpenBao or Vault server";
  const why = chosen ? "" : `, since ${address ?? "no server address (BAO_ADDR or VAULT_ADDR)"} is set`;
  io.note(`created ${file}${schemaName ? `, with ${schemaName} for editors` : ""}`);
  io.note(
    `secrets go in ${where}${why}. Next, one of:`,
    "warden import .env",
    ADD_COMMAND,
    ...(store === "openbao" ? ["warden catalog discover MOUNT"] : []),
  );
}

function isFreeOrOurs(file: string): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return !stats || (stats.isFile() && readFileSync(file).includes(JSON.stringify(schema.title)));
}

/** False if the file is there. These files hold no secret and belong in version control. */
function create(file: string, content: string): boolean {
  try {
    writeAtomically(file, content, { mode: 0o644, overwrite: false });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

function template(name: string, store: Catalog["store"]): string {
  return `# warden's catalog says where secrets are and never holds one, so it belongs in version control.
# A lane looks like this:
#   - id: npm-publish
#     title: Token that publishes our npm packages
#     owner: platform
#     path: ci/npm
#     env:
#       NPM_TOKEN: token # variable: field
version: 1
name: ${flow(name)} # keeps catalogs apart on one server
store: ${store}
writes: conflicts # a new secret from an agent lands; a change to an existing one waits for a person
lanes: []
`;
}
