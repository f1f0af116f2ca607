import type { Caller } from "../../model/caller.js";
import {
  type Catalog,
  fieldsOf,
  hasServer,
  isServed,
  type Lane,
  secretFieldsOf,
  type ServedLane,
} from "../../model/catalog/catalog.js";
import {
  allowedPrograms,
  objectToBoundValue,
  objectToDelivery,
  objectToUse,
} from "../../rules/access.js";
import { shellWord } from "../../text/text.js";

function execCommand({ id }: ServedLane, program = "COMMAND"): string {
  return `warden access ${shellWord(id)} --exec -- ${shellWord(program)}`;
}

/** What this caller can run to use the lane, best first, or else the one thing to do about it. */
export function workingCommands(lane: Lane, caller: Caller): string[] {
  const id = shellWord(lane.id);
  if (lane.status === "draft")
    return [`a draft: a person publishes it with \`warden review approve ${id}\``];
  if (!isServed(lane)) return [`not served here: go to ${lane.route}`];
  if (objectToUse(caller, lane))
    return [`not granted to this agent: ask ${lane.owner || "a person"}`];
  const programs = allowedPrograms(caller, lane) ?? [lane.commands?.[0]];
  const [field = "", ...others] =
    secretFieldsOf(lane).length > 0 ? secretFieldsOf(lane) : fieldsOf(lane);
  const choice = others.length > 0 ? ` --field ${shellWord(field)}` : "";
  const mayPrint = !objectToDelivery(caller, lane, { mode: "stdout", unsafe: false });
  const commands = programs.map((program) => execCommand(lane, program));
  if (lane.hosts && objectToBoundValue(caller, lane))
    return [...commands, `warden access ${id} --fingerprint`];
  return [
    ...commands,
    `warden access ${id} --out FILE${fieldsOf(lane).length > 1 ? " --format dotenv" : ""}`,
    `warden access ${id} --wrap`,
    `warden access ${id} --fingerprint`,
    ...(mayPrint ? [`warden access ${id}${choice}`] : []),
  ];
}

export function nextStep(lane: Lane, caller: Caller): string {
  return workingCommands(lane, caller)[0] ?? "";
}

export function boundaryNote(catalog: Catalog, subject: string): string | undefined {
  return hasServer(catalog)
    ? `${subject} is outside the store's boundary until a person runs \`warden policy apply\``
    : undefined;
}
