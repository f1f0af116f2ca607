// Finds the values of a lost catalog. Their path in the store is derived from the project's folder,
// so a comment that is copied to another project finds nothing.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { describeLoss, type Loss, lossesIn, setsVariable } from "../../catalog/dotenv/comments.js";
import {
  type FileToPlan,
  type FoundValue,
  type Placement,
  projectFolder,
  usualLaneId,
} from "../../catalog/dotenv/plan.js";
import { upToRepository } from "../../credentials/project-files.js";
import { fileOf, isPersonal, layerOf } from "../../model/catalog/layers.js";
import { VARIABLE_NAME } from "../../model/catalog/variables.js";
import { WardenError } from "../../model/errors.js";
import type { Fields } from "../../model/secret.js";
import { secretAt, type SecretRef } from "../../model/store.js";
import { realPath } from "../../os/paths.js";
import { objectUnlessPerson } from "../../rules/caller.js";
import type { Call } from "../call.js";

export interface Search extends Placement {
  /** The folder that the project was in when it was imported. */
  movedFrom?: string;
}

/** The stored values that the comments in `text` stand for, where the catalog lacks them. */
export async function recover(
  call: Call,
  file: string,
  text: string,
  search: Search,
): Promise<FoundValue[]> {
  const found: FoundValue[] = [];
  for (const loss of lossesIn(await call.catalog(), file, text)) {
    // The lost catalog may have kept agents from these values.
    const objection = objectUnlessPerson(
      call.caller,
      "find a lost catalog's values",
      "warden import",
    );
    if (loss.isWhole) call.enforce(objection, { mode: "import" });
    const values = objection ? [] : await valuesOf(call, loss, search);
    const names = loss.names.filter((name) => !values.some((each) => each.name === name));
    if (loss.isWhole && values.length === 0)
      throw new WardenError(
        "missing",
        `${describeLoss(loss)}, and nor does the store`,
        "if the project has moved, add --moved-from FOLDER; repeat any --path or --mount; or delete those comments",
      );
    if (names.length > 0) call.note(describeLoss({ ...loss, names }));
    found.push(...values.filter(({ name }) => !setsVariable(text, name)));
  }
  return found;
}

/** `git clean` takes a mode's file too, with its comments. Its values lie beside those that were found. */
export async function recoverGoneFiles(
  call: Call,
  files: readonly FileToPlan[],
  { mount = "secret" }: Search,
): Promise<FileToPlan[]> {
  const catalog = await call.catalog();
  const homes = files.flatMap(({ values }) => values.flatMap(({ home }) => home ?? []));
  const taken = new Set([...catalog.lanes, ...homes].map(({ id }) => id));
  const gone: FileToPlan[] = [];
  for (const { path: found } of files) {
    const home = homes.find(({ id }) => id === usualLaneId(found));
    const layer = layerOf(found);
    if (!home || !layer || catalog.lanes.some(({ id }) => id === home.id)) continue;
    const base = fileOf({ folder: layer.folder, isLocal: false });
    const ref = secretAt(mount, dirname(home.path));
    for (const id of await (await call.stores.lostValues()).namesIn(ref)) {
      const file = base + id.slice(usualLaneId(base).length).replace(/^-|-(?=local$)/g, ".");
      const isGone = layerOf(file) && !existsSync(resolve(dirname(catalog.file), file));
      if (taken.has(id) || usualLaneId(file) !== id || !isGone) continue;
      taken.add(id);
      const path = `${ref.path}/${id}`;
      const fields = [...(await fieldsAt(call, { ...ref, path }, file))];
      const values = fields.map(([name, value]) => ({ name, value, home: { id, path } }));
      if (values.length > 0) gone.push({ path: file, values });
    }
  }
  return gone;
}

async function valuesOf(call: Call, loss: Loss, search: Search): Promise<FoundValue[]> {
  const { mount = "secret", movedFrom } = search;
  const catalog = await call.catalog();
  const root = realPath(dirname(catalog.file));
  const folders = [
    ...(movedFrom === undefined ? [] : [projectFolder(movedFrom)]),
    projectFolder(root, catalog.name),
    ...upToRepository(dirname(resolve(root, loss.file))).map((folder) => projectFolder(folder)),
  ];
  const paths =
    search.path === undefined
      ? folders.map((folder) => `${folder}/${loss.lane}`)
      : [`${search.path}/${loss.lane}`, search.path];
  // A lane's id is text from a file, which could hold `..`.
  for (const path of /^\w[\w.-]*$/.test(loss.lane) ? new Set(paths) : []) {
    const fields = await fieldsAt(call, secretAt(mount, path), loss.file);
    if (!loss.names.some((name) => fields.has(name))) continue;
    // What `set` added has no comment.
    const isWanted = (name: string): boolean =>
      loss.isWhole ? VARIABLE_NAME.test(name) : loss.names.includes(name);
    const home = { id: loss.lane, path };
    return [...fields].flatMap(([name, value]) => (isWanted(name) ? { name, value, home } : []));
  }
  return [];
}

async function fieldsAt(call: Call, ref: SecretRef, file: string): Promise<Fields> {
  const lost = await call.stores.lostValues();
  return lost.fieldsAt(ref, isPersonal({ dotenv: file }));
}
