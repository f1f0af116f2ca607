// The boundary: who may use a lane, and by which delivery.
import type { Agent, Caller } from "../model/caller.js";
import type { ServedLane } from "../model/catalog/catalog.js";
import type { Delivery, Subject } from "../model/delivery.js";
import { type Objection, unknownCase, usageError, WardenError } from "../model/errors.js";
import type { Protection } from "../model/remembered.js";
import { shellWord } from "../text/text.js";
import { refusal } from "./caller.js";

/** A wrapping token lands in the transcript, so it must not be of use for long. */
const MAX_AGENT_WRAP_SECONDS = 15 * 60;

/** Whether the caller may use the lane at all, which includes learning a value's size or fingerprint. */
export function objectToUse(caller: Caller, { id, status, agents }: Subject): Objection {
  if (status === "draft") {
    const hint = `a person publishes it with \`warden review approve ${shellWord(id)}\``;
    return new WardenError("catalog", `${id} is a draft, and is not delivered`, hint);
  }
  if (caller.kind === "person" || !agents) return undefined;
  if (agents.includes(caller.agentClass?.toLowerCase() ?? "")) return undefined;
  const reach =
    agents.length === 0 ? "is granted to no agent" : "is not granted to your agent class";
  const hint = "ask a person to run this step or to grant the lane, or look for another:";
  return refusal(caller, `${id} ${reach}`, hint, ["warden find WORDS"]);
}

export function objectToDelivery(caller: Caller, subject: Subject, delivery: Delivery): Objection {
  const objection = objectToUse(caller, subject);
  if (objection) return objection;
  switch (delivery.mode) {
    case "env":
      return objectToEnv(caller, delivery);
    case "stdout":
      return objectToPrinting(caller, subject, delivery.unsafe);
    case "exec":
      return caller.kind === "agent" ? objectToCommand(caller, subject, delivery) : undefined;
    case "wrap":
      if (caller.kind === "person" || delivery.seconds <= MAX_AGENT_WRAP_SECONDS) return undefined;
      return refusal(
        caller,
        "an agent's wrapping token lasts at most 15 minutes",
        "ask for a shorter one:",
        [`${invocationOf(subject)} --wrap --ttl 15m`],
      );
    case "out":
    case "fingerprint":
      return undefined;
    default:
      return unknownCase(delivery);
  }
}

export function objectToEnv(
  caller: Caller,
  { toTerminal, unsafe }: Delivery & { mode: "env" },
): Objection {
  if (caller.kind === "agent")
    return refusal(caller, "`env` prints values, so it is for people", "give them to a command:", [
      "warden run -- COMMAND",
    ]);
  if (!toTerminal || unsafe) return undefined;
  return usageError(
    "this would show secrets on the terminal",
    "load them, or say that you want to see them:",
    ['eval "$(warden env)"', "warden env --unsafe-stdout"],
  );
}

function objectToPrinting(caller: Caller, subject: Subject, unsafe: boolean): Objection {
  const { id, risk } = subject;
  if (risk === "low" || (caller.kind === "person" && unsafe)) return undefined;
  const safe = safeCommands(subject);
  if (caller.kind === "agent") {
    const hint = "use it without seeing it:";
    return refusal(caller, `${id} is high risk, and is never printed to an agent`, hint, safe);
  }
  const cause = `${id} is high risk, so it is not printed by default`;
  const choices = [...safe, `${invocationOf(subject)} --unsafe-stdout`];
  return usageError(cause, "choose how to receive it:", choices);
}

/** Undefined when the caller may start any. */
export function allowedPrograms(
  caller: Caller,
  { commands }: Subject,
): readonly string[] | undefined {
  return caller.kind === "agent" ? commands : undefined;
}

function objectToCommand(
  agent: Agent,
  subject: Subject,
  exec: Delivery & { mode: "exec" },
): Objection {
  const { id, risk, commands } = subject;
  if (commands && !exec.programNames.some((name) => commands.includes(name))) {
    const allowed = commands.map(
      (program) => `${invocationOf(subject)} --exec -- ${shellWord(program)} ARGS`,
    );
    const hint =
      allowed.length > 0
        ? "run one of those, or ask a person to run this step:"
        : "ask a person to run this step";
    return refusal(
      agent,
      `${id} may be given only to the programs in its \`commands\``,
      hint,
      allowed,
    );
  }
  if (!exec.noMask || (risk === "low" && !exec.keepToken)) return undefined;
  const cause = `--no-mask could print ${risk === "high" ? `${id}, which is high risk` : "the store's token"}`;
  return refusal(agent, cause, "run it masked:", safeCommands(subject).slice(0, 1));
}

/** Whether the values themselves leave the broker, even those that are bound to hosts. */
export function handsOver(delivery: Delivery): boolean {
  return delivery.mode === "exec" ? delivery.noProxy === true : delivery.mode !== "fingerprint";
}

/** The answer to whatever would put a bound value in the caller's process, even only to search for it. */
export function objectToBoundValue(caller: Caller, subject: Subject): Objection {
  if (caller.kind === "person") return undefined;
  const cause = `${subject.id} is bound to its hosts, and is never handed to an agent`;
  return refusal(
    caller,
    cause,
    "use it through warden's proxy:",
    safeCommands(subject).slice(0, 1),
  );
}

/** The answer to `--out`, should git turn out to track the file. */
export function objectToTrackedFile(
  caller: Caller,
  subject: Subject,
  { force, isAssumed }: { force: boolean; isAssumed: boolean },
): Objection {
  const doubt = "git could not tell, as `git status` may explain, so warden assumes that ";
  const cause = `${isAssumed ? doubt : ""}git would track that file`;
  if (caller.kind === "person")
    return force
      ? undefined
      : usageError(cause, "add it to .gitignore, choose another path, or add --force");
  return refusal(caller, cause, "choose a path that git ignores, or one outside the repository:", [
    `${invocationOf(subject)} --out "$(mktemp -d)/secret"`,
  ]);
}

/** A harness sends the model each change to a file that the agent has read or written, and runs no hook for that. */
export function objectToReplacing(
  caller: Caller,
  subject: Subject,
  wardenWroteIt: boolean,
): Objection {
  if (caller.kind === "person" || wardenWroteIt) return undefined;
  return refusal(
    caller,
    "--force replaces only a file that warden wrote, as it wrote it",
    "choose a new path:",
    [`${invocationOf(subject)} --out "$(mktemp -d)/secret"`],
  );
}

/** Without its record, the hook would let the agent print the file. */
export function objectToUnrecorded(caller: Caller, subject: Subject, cause: string): Objection {
  if (caller.kind === "person") return undefined;
  const hint = "give it to the command instead, or run this where warden's folders can be written:";
  return refusal(
    caller,
    `the file cannot be recorded for the hook to guard: ${cause}`,
    hint,
    safeCommands(subject).slice(0, 1),
  );
}

export function showsValues(delivery: Delivery): boolean {
  return (
    delivery.mode === "stdout" ||
    delivery.mode === "env" ||
    (delivery.mode === "exec" && delivery.noMask)
  );
}

/** Anyone can edit a catalog, so a high-risk secret's field is public only if the store records that too. */
export function isPublicField(lane: ServedLane, recorded: Protection, field: string): boolean {
  const isLowRisk = lane.risk === "low" && !recorded.storedAsHighRisk;
  return lane.public?.includes(field) === true && (isLowRisk || recorded.recordedPublic.has(field));
}

function invocationOf({ id, invocation }: Subject): string {
  return invocation ?? `warden access ${shellWord(id)}`;
}

function safeCommands(subject: Subject): string[] {
  const program = subject.commands?.[0];
  const [variable] = Object.keys(subject.env ?? {});
  const modes = [
    `--exec -- ${program === undefined ? "COMMAND" : `${shellWord(program)} ARGS`}`,
    ...(variable && !subject.commands ? [`--exec -- sh -c 'COMMAND "$${variable}"'`] : []),
    ...(subject.hosts ? [] : ["--out FILE", "--wrap"]),
    "--fingerprint",
  ];
  return modes.map((mode) => `${invocationOf(subject)} ${mode}`);
}
