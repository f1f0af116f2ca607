// Dotenv files come in layers: `.env`, `.env.local`, `.env.MODE` and `.env.MODE.local`. So do their lanes.
import { basename, dirname, join } from "node:path";
import { basesOf, type ServedLane } from "./catalog.js";

export const DEFAULT_ENVIRONMENT = "development";

export interface DotenvLayer {
  folder: string;
  /** Absent where the file is for every environment. */
  environment?: string;
  isLocal: boolean;
}

/** Undefined for a file that no loader takes by its name alone, such as `docker.env`. */
export function layerOf(file: string): DotenvLayer | undefined {
  const parts = /^\.env(?:\.(?!local$)([\w-]+))?(\.local)?$/.exec(basename(file));
  return parts
    ? { folder: dirname(file), environment: parts[1], isLocal: parts[2] !== undefined }
    : undefined;
}

export function fileOf({ folder, environment, isLocal }: DotenvLayer): string {
  return join(folder, `.env${environment ? `.${environment}` : ""}${isLocal ? ".local" : ""}`);
}

/** The files of a folder that count in an environment, the weakest first. */
export function filesFor(folder: string, environment: string | undefined): string[] {
  return [...new Set([undefined, environment])].flatMap((each) =>
    [false, true].map((isLocal) => fileOf({ folder, environment: each, isLocal })),
  );
}

/** Whether the lane stands for a file that git ignores, as `.env.local`, and so holds one person's values. */
export function isPersonal({ dotenv = "" }: Pick<ServedLane, "dotenv">): boolean {
  return layerOf(dotenv)?.isLocal === true;
}

export function isProduction(environment: string): boolean {
  return /^prod(uction)?$/i.test(environment);
}

export function isForProduction(file: string): boolean {
  return isProduction(layerOf(file)?.environment ?? "");
}

/** The ids of these lanes and of all that they extend, once each. Each comes after its bases, and wins over them. */
export function idsWithBases(lanes: readonly ServedLane[], ids: readonly string[]): string[] {
  const seen = new Set<string>();
  const ordered: string[] = [];
  const visit = (id: string): void => {
    if (seen.has(id)) return;
    seen.add(id);
    const lane = lanes.find((each) => each.id === id);
    if (lane) basesOf(lane).forEach(visit);
    ordered.push(id);
  };
  ids.forEach(visit);
  return ordered;
}
