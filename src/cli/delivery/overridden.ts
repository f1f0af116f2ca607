// A variable in the environment wins over every dotenv file. So where a later file sets it, warden must not.
import { relative } from "node:path";
import type { DotenvFile } from "../../broker/access/deliver.js";
import { layerOf } from "../../model/catalog/layers.js";
import { readSmallFile } from "../../os/small-file.js";
import type { Cli } from "../cli.js";

interface Setter {
  file: string;
  /** The file's lane sets it, and not a line of the file. */
  isLane?: true;
  holdsValue?: boolean;
}

/** Which file has the last word on each variable of the lanes, and on each of `more`. */
export function lastSetters(
  files: readonly DotenvFile[],
  more: readonly string[] = [],
): Map<string, Setter> {
  const setters = new Map<string, Setter>();
  for (const { file, variables } of files) {
    const text = setters.size + more.length > 0 ? readSmallFile(file) : "";
    for (const [, name = "", value = ""] of text.matchAll(
      /^[ \t\ufeff]*(?:export[ \t]+)?(\w+)[ \t]*=(.*)/gm,
    ))
      // An import leaves an empty value and a reference where they are, so those are worth no note.
      if (setters.has(name) || more.includes(name))
        setters.set(name, { file, holdsValue: !/^["'\s]*(?:#|$)|\$/.test(value) });
    for (const name of variables) setters.set(name, { file, isLane: true });
  }
  return setters;
}

export function withoutOverridden<Value extends { name: string; lane: string }>(
  cli: Cli,
  values: readonly Value[],
  files: readonly DotenvFile[],
): Value[] {
  const givenBy = (lanes: string[]): string[] =>
    values.flatMap(({ name, lane }) => (lanes.includes(lane) ? name : []));
  const setters = lastSetters(files.map((each) => ({ ...each, variables: givenBy(each.lanes) })));
  for (const { file, lanes } of files) {
    // An import leaves a committed .env.test its stand-ins.
    if (lanes.length > 0 && layerOf(file)?.environment) continue;
    const names = [...setters].flatMap(([name, by]) =>
      by.file === file && by.holdsValue ? name : [],
    );
    if (names.length > 0)
      cli.io.note(
        `${relative(cli.cwd(), file)} overrides warden for ${names.join(", ")}; to move that in too, run \`warden import\` on it`,
      );
  }
  return values.filter(({ name }) => !setters.has(name) || setters.get(name)?.isLane);
}
