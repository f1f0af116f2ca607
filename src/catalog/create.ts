import { randomInt } from "node:crypto";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Catalog } from "../model/catalog/catalog.js";
import { usageError, WardenError } from "../model/errors.js";
import { slug } from "../text/names.js";
import { errorCode, writeAtomically } from "../os/files.js";
import { flow } from "../yaml/render.js";
import schema from "../../catalog.schema.json" with { type: "json" };

const SCHEMA_NAMES = ["catalog.schema.json", "warden.schema.json"];

const SCHEMA = `${JSON.stringify(schema, null, 2)}\n`;

/** Returns the catalog's name, and the name of the schema file beside it, if there is one. */
export function createCatalog(
  file: string,
  store: Catalog["store"],
): { name: string; schemaName?: string } {
  const folder = dirname(file);
  if (!existsSync(folder))
    throw usageError(`the folder ${folder} does not exist`, "create it first");
  const name = slug(basename(folder)) || "project";
  const schemaName = SCHEMA_NAMES.find((candidate) => isFreeOrOurs(join(folder, candidate)));
  const pointer = schemaName ? `# yaml-language-server: $schema=./${schemaName}\n` : "";
  if (!createIfAbsent(file, pointer + template(name, store))) {
    const hint = "see its lanes with `warden list`, or name another file with --catalog";
    throw new WardenError("conflict", `${file} already exists, and is unchanged`, hint);
  }
  // A copy beside the catalog works offline and in every clone.
  if (schemaName) createIfAbsent(join(folder, schemaName), SCHEMA);
  return { name, schemaName };
}

function isFreeOrOurs(file: string): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return !stats || (stats.isFile() && readFileSync(file).includes(JSON.stringify(schema.title)));
}

/** False if the file is there. These files hold no secret and belong in version control. */
function createIfAbsent(file: string, content: string): boolean {
  try {
    writeAtomically(file, content, { mode: 0o644, overwrite: false });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

function template(name: string, store: Catalog["store"]): string {
  const id = `${name.slice(0, 40)}-${String(randomInt(1e12)).padStart(12, "0")}`;
  const project =
    store === "local" ? `project: ${flow(id)} # its own part of the local store\n` : "";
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
${project}writes: conflicts # a new secret from an agent lands; a change to an existing one waits for a person
lanes: []
`;
}
