// The comments that an import leaves. They tell when the catalog has lost a variable.
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import {
  basesOf,
  type Catalog,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { isInside } from "../../os/paths.js";

export const MAX_DOTENV_BYTES = 1024 * 1024;
export const MOVED = /^# (export )?(["'`]?)(\w+)(\\n)?\2 is in warden \(lane ([^)]*)\)(.*)$/;

/** Variables that a file's comments place in a lane, and that the catalog does not have. */
export interface Loss {
  /** Relative to the catalog. */
  file: string;
  lane: string;
  names: string[];
  /** The lane is gone or empty. If not, a teammate may have unset them, or another branch have them. */
  isWhole: boolean;
}

export function setsVariable(text: string, name: string): boolean {
  return new RegExp(String.raw`^[ \t\ufeff]*(?:export[ \t]+)?${name}[ \t]*=[ \t]*\S`, "m").test(
    text,
  );
}

export function lossesIn(catalog: Catalog, file: string, text = textOf(catalog, file)): Loss[] {
  const losses = new Map<string, Loss>();
  for (const line of text.split(/\r\n?|\n/)) {
    const [, , , name, , lane = ""] = MOVED.exec(line) ?? [];
    if (name === undefined) continue;
    const known = lanesMeant(catalog, file, lane).flatMap((each) => [
      ...variablesOf(each).map(([variable]) => variable),
      ...(each.stays ?? []),
    ]);
    if (known.includes(name) || setsVariable(text, name)) continue;
    const loss = losses.get(lane) ?? { file, lane, names: [], isWhole: known.length === 0 };
    losses.set(lane, { ...loss, names: [...new Set([...loss.names, name])] });
  }
  return [...losses.values()];
}

export function describeLoss({ file, names }: Loss): string {
  return `${file} says that warden has ${names.join(", ")}, but the catalog does not`;
}

export const RECOVERY_HINT =
  "a person finds the values again with `warden import`; or delete those comments";

/** The file's own lanes, and the named one unless that is another folder's: ids repeat between catalogs. */
function lanesMeant(catalog: Catalog, file: string, id: string): ServedLane[] {
  const lanes = servedLanes(catalog);
  const own = lanes.filter(({ dotenv }) => dotenv === file);
  const absolute = (path: string): string => resolve(dirname(catalog.file), path);
  const serves = ({ dotenv = file }: ServedLane): boolean =>
    isInside(dirname(absolute(dotenv)), absolute(file)) ||
    own.some((lane) => basesOf(lane).includes(id));
  return [...own, ...lanes.filter((lane) => lane.id === id && serves(lane))];
}

/** A file that cannot be read says nothing. */
function textOf(catalog: Catalog, file: string): string {
  const path = resolve(dirname(catalog.file), file);
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= MAX_DOTENV_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
