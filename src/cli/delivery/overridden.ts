// A variable in the environment wins over every dotenv file. So where a later file sets it, warden must not.
import type { DotenvFile } from "../../broker/access/deliver.js";
import { assignmentsIn } from "../../catalog/dotenv/comments.js";
import { layerOf } from "../../model/catalog/layers.js";
import { readSmallFile } from "../../os/small-file.js";
import type { Cli } from "../cli.js";

/** An import leaves such a value in its file, so it is worth no note. */
const EMPTY_OR_REFERENCE = /^["'\s]*(?:#|$)|\$/;

interface Setter {
  file: string;
  /** The file's lane sets it, and not a line of the file. */
  isLane?: true;
  holdsValue?: boolean;
}

/** The last file that sets each variable of the lanes, and each of `more`. */
export function lastSetters(
  files: readonly DotenvFile[],
  more: readonly string[] = [],
): Map<string, Setter> {
  const setters = new Map<string, Setter>();
  for (const { file, variables } of files) {
    const text = setters.size + more.length > 0 ? readSmallFile(file) : "";
    for (const { name, raw } of assignmentsIn(text))
      if (setters.has(name) || more.includes(name))
        setters.set(name, { file, holdsValue: !EMPTY_OR_REFERENCE.test(raw) });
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
    values.filter(({ lane }) => lanes.includes(lane)).map(({ name }) => name);
  const setters = lastSetters(files.map((each) => ({ ...each, variables: givenBy(each.lanes) })));
  for (const { file, lanes } of files) {
    // An import leaves stand-in values in a committed file such as .env.test, on purpose.
    if (lanes.length > 0 && layerOf(file)?.environment) continue;
    const names = [...setters].flatMap(([name, by]) =>
      by.file === file && by.holdsValue ? name : [],
    );
    if (names.length > 0)
      cli.io.note(
        `${cli.nameOf(file)} overrides warden for ${names.join(", ")}; to move that in too, run \`warden import\` on it`,
      );
  }
  return values.filter(({ name }) => !setters.has(name) || setters.get(name)?.isLane);
}
