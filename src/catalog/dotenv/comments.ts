// The comments that an import leaves in place of lines. They show when the catalog has lost a variable.
import { dirname, resolve } from "node:path";
import {
  basesOf,
  type Catalog,
  type ServedLane,
  servedLanes,
  variablesOf,
} from "../../model/catalog/catalog.js";
import { isInside } from "../../os/paths.js";
import { readSmallFile } from "../../os/small-file.js";

export const MOVED = /^# (export )?(["'`]?)(\w+)(\\n)?\2 is in warden \(lane ([^)]*)\)(.*)$/;

/** Variables that a file's comments place in a lane, and that the catalog does not have. */
export interface Loss {
  /** Relative to the catalog. */
  file: string;
  lane: string;
  names: string[];
  /** The whole lane is gone or empty. Otherwise a teammate or another branch may have unset them. */
  isWhole: boolean;
}

/** Each line that looks like `NAME=...`. Deliveries use this, as `readDotenv` is slow to load. */
export function assignmentsIn(text: string): { name: string; raw: string }[] {
  const lines = text.matchAll(/^[ \t\ufeff]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(.*)/gm);
  return [...lines].map(([, name = "", raw = ""]) => ({ name, raw }));
}

export function setsVariable(text: string, name: string): boolean {
  if (!text.includes(name)) return false;
  return assignmentsIn(text).some((line) => line.name === name && /^\S/.test(line.raw));
}

export function lossesIn(
  catalog: Catalog,
  file: string,
  text = readSmallFile(resolve(dirname(catalog.file), file)),
): Loss[] {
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

/**
 * The file's own lanes, and the lane that the comment names. That one is left out if it is for
 * another folder, since the comment may come from another catalog that used the same id.
 */
function lanesMeant(catalog: Catalog, file: string, id: string): ServedLane[] {
  const lanes = servedLanes(catalog);
  const own = lanes.filter(({ dotenv }) => dotenv === file);
  const absolute = (path: string): string => resolve(dirname(catalog.file), path);
  const serves = ({ dotenv = file }: ServedLane): boolean =>
    isInside(dirname(absolute(dotenv)), absolute(file)) ||
    own.some((lane) => basesOf(lane).includes(id));
  return [...own, ...lanes.filter((lane) => lane.id === id && serves(lane))];
}
