// Searches a project for what would lose a value that an import moves.
import { existsSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { ProjectFiles } from "../../credentials/project-files.js";
import { readText } from "../../credentials/read.js";
import { layerOf } from "../../model/catalog/layers.js";
import { isInside, upward } from "../../os/paths.js";
import { envFlagFor } from "./nearest.js";
import { type ToolFile, type ReaderKind, READERS } from "./reader-table.js";

/** A dotenv file, and the variables whose lines are to leave it. */
export interface Leaving {
  file: string;
  names: string[];
}

export interface DotenvReader {
  file: string;
  line: number;
  tool: string;
  names: string[];
  fix: string;
}

/** A path to a dotenv file, without a variable at its start, such as `$(CURDIR)/`. */
const DOTENV_PATH =
  /(?<![\w.$/-])(?:\$\w+\/|(?<=[)}])\/)?((?:[\w./-]*[./])?env(?:\.[\w.-]+)?)(?![\w/:(-])/g;
const COMMENT = /^\s*(?:#|\/\/|\*)/;

export function findReaders(
  root: string,
  home: string,
  leaving: readonly Leaving[],
): DotenvReader[] {
  if (leaving.length === 0) return [];
  const kindsOf = (name: string): ReaderKind[] => READERS.filter(({ files }) => files.test(name));
  const project = new ProjectFiles([root], home, {
    formatOf: (name) => (kindsOf(name).length > 0 ? "dotenv" : undefined),
  });
  project.refresh();
  return [...project.files.keys()].sort().flatMap((file) => {
    const toolFile = { folder: dirname(file), text: readText(file) };
    return kindsOf(basename(file)).flatMap((kind) =>
      readersIn(toolFile, kind, leaving).map((reader) => ({ file, ...reader })),
    );
  });
}

/** Matches that need the same fix are reported once, at the first of their lines. */
function readersIn(
  toolFile: ToolFile,
  kind: ReaderKind,
  leaving: readonly Leaving[],
): Omit<DotenvReader, "file">[] {
  const found = new Map<string, { line: number; names: string[]; env: string; folder: string }>();
  for (const match of toolFile.text.matchAll(kind.reads)) {
    const before = toolFile.text.slice(0, match.index).split("\n");
    if (COMMENT.test(before.at(-1) ?? "")) continue;
    const isRead = filesRead(toolFile.folder, kind, match[0]);
    for (const { file, names } of leaving.filter((each) => isRead(each.file))) {
      const lost = names.filter((name) => !kind.keeps?.(toolFile, name, dirname(file)));
      if (lost.length === 0) continue;
      const options = { env: envFlagFor(file), folder: relative(toolFile.folder, dirname(file)) };
      const key = kind.fix([], options);
      const earlier = found.get(key) ?? { line: before.length, names: [], ...options };
      found.set(key, { ...earlier, names: [...new Set([...earlier.names, ...lost])] });
    }
  }
  return [...found.values()].map(({ line, names, ...options }) => ({
    line,
    tool: kind.tool,
    names,
    fix: kind.fix(names, options),
  }));
}

function filesRead(folder: string, kind: ReaderKind, passage: string): (file: string) => boolean {
  if (kind.usual === "its folder's") return (file) => dirname(file) === folder && !!layerOf(file);
  if (kind.usual === "those below")
    return (file) => isInside(folder, dirname(file)) && !!layerOf(file);
  const named = [...passage.matchAll(DOTENV_PATH)].flatMap(([, path = "env"]) =>
    path === "env" ? [] : path,
  );
  const paths = named.length === 0 && kind.usual ? [".env"] : named;
  const bases = kind.runsAnywhere ? upward(folder) : [folder];
  const files = paths.map((path) => bases.map((base) => resolve(base, path)).find(existsSync));
  return (file) => files.includes(file);
}
