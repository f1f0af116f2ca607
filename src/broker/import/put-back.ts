// `--public` for a variable that is imported already: its line goes back, and only then does it leave its lane.
import type { Statement } from "../../catalog/dotenv/parse.js";
import type { DotenvFile } from "../../catalog/dotenv/split.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import { type NamedSecret, namedValues } from "../../model/secret.js";
import type { Call } from "../call.js";
import { readToExport } from "../export.js";

export interface PutBack {
  lane: string;
  variables: string[];
}

export function permitPublic(call: Call): void {
  const action = "say that a variable is no secret";
  call.requirePerson(action, "warden import --remove --public NAME", { mode: "import" });
}

const holds = ({ env = {} }: ServedLane, name: string): boolean => Object.hasOwn(env, name);

/** The line that sets the variable, unless a comment says that warden has it. */
function lineFor({ statements }: DotenvFile, name: string): Statement | undefined {
  const last = statements.findLast((each) => each.name === name);
  return last?.kind === "moved" ? undefined : last;
}

/** `stays` counts too: once one person has changed a shared catalog, a teammate's file still lacks the line. */
export function planPutBack(
  file: DotenvFile,
  lanes: readonly ServedLane[],
  names: string[],
): PutBack[] {
  const isLacking = (name: string): boolean =>
    !lineFor(file, name) && !lanes.some((lane) => holds(lane, name));
  return lanes.flatMap((lane) => {
    const variables = [...new Set(names)].filter(
      (name) => holds(lane, name) || (lane.stays?.includes(name) && isLacking(name)),
    );
    return variables.length > 0 ? { lane: lane.id, variables } : [];
  });
}

/** The values to write. With `replace`, a line that was typed in since stands. */
export async function valuesToPutBack(
  call: Call,
  file: DotenvFile,
  { lane: id, variables }: PutBack,
  replace: boolean,
): Promise<NamedSecret[]> {
  const lane = await call.lane(id);
  const fields = Object.fromEntries(variables.map((name) => [name, lane.env?.[name] ?? name]));
  const { values } = await readToExport(call, lane, Object.values(fields));
  const stored = namedValues(fields, values);
  for (const name of variables) {
    const isRequired = holds(lane, name) && !lane.optional?.includes(name);
    if (isRequired && !lineFor(file, name) && !stored.some((each) => each.name === name))
      throw new WardenError(
        "missing",
        `${id} has no value to put back for ${name}; nothing has changed`,
        `type its line into ${file.paths[0]}, then run this again`,
      );
  }
  return stored.filter(({ name, secret }) => {
    const line = lineFor(file, name);
    if (!line || (line.kind === "value" && line.value.byteLength === 0)) return true;
    if (replace || (line.kind === "value" && line.value.equals(secret))) return false;
    throw new WardenError(
      "conflict",
      `${file.paths[0]}:${line.line} sets ${name} to another value than ${id} has; nothing has changed`,
      "if the file's value is stale, delete it; to keep it, add --replace",
    );
  });
}
