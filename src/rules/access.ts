import type { Agent, Caller } from "../model/caller.js";
import type { Risk } from "../model/catalog.js";
import { WardenError } from "../model/errors.js";
import { shellWord } from "../model/text.js";

/** A wrapping token lands in the transcript, so it must not be of use for long. */
const MAX_AGENT_WRAP_SECONDS = 15 * 60;

/** What is asked for: a lane, or the content of a wrapping token. */
export interface Subject {
  id: string;
  risk: Risk;
  status?: "draft";
  env?: Readonly<Record<string, string>>;
  commands?: readonly string[];
  agents?: readonly string[];
  /** The start of a command that delivers it, if that is not `warden access ID`. */
  invocation?: string;
}

export type Delivery =
  | { mode: "stdout"; unsafe: boolean }
  /** `programNames` are the names that the program goes by. */
  | { mode: "exec"; programNames: readonly string[]; masked: boolean; keepToken: boolean }
  | { mode: "out"; tracked: boolean; force: boolean }
  | { mode: "wrap"; seconds: number }
  | { mode: "fingerprint" | "scan" };

/** The boundary: the reason why this caller may not have this delivery, or undefined if it may. */
export function decide(caller: Caller, subject: Subject, delivery: Delivery): WardenError | undefined {
  if (subject.status === "draft") {
    const hint = `a person publishes it with \`warden review approve ${shellWord(subject.id)}\``;
    return new WardenError("catalog", `${subject.id} is a draft, and is not delivered`, hint);
  }
  return caller.kind === "agent"
    ? decideForAgent(caller, subject, delivery)
    : decideForPerson(subject, delivery);
}

function decideForPerson(subject: Subject, delivery: Delivery): WardenError | undefined {
  if (delivery.mode === "stdout" && subject.risk === "high" && !delivery.unsafe) {
    const choices = [...safeCommands(subject), `${invocationOf(subject)} --unsafe-stdout`];
    return new WardenError(
      "usage",
      `${subject.id} is high risk, so it is not printed by default`,
      "choose how to receive it:",
      choices,
    );
  }
  if (delivery.mode === "out" && delivery.tracked && !delivery.force) {
    return new WardenError(
      "usage",
      "git would track that file",
      "add it to .gitignore, choose another path, or add --force",
    );
  }
  return undefined;
}

function decideForAgent(agent: Agent, subject: Subject, delivery: Delivery): WardenError | undefined {
  const { id, risk, commands, agents } = subject;
  const invocation = invocationOf(subject);
  if (agents && !agents.includes(agent.agentClass?.toLowerCase() ?? "")) {
    const reach = agents.length === 0 ? "is granted to no agent" : `is not granted to your agent class`;
    return refusal(
      agent,
      `${id} ${reach}`,
      "ask a person to run this step or to grant the lane, or look for another:",
      ["warden find WORDS"],
    );
  }
  switch (delivery.mode) {
    case "stdout":
      if (risk === "low") return undefined;
      return refusal(
        agent,
        `${id} is high risk, and is never printed to an agent`,
        "use it without seeing it:",
        safeCommands(subject),
      );
    case "exec":
      if (commands && !delivery.programNames.some((name) => commands.includes(name))) {
        const allowed = commands.map((program) => `${invocation} --exec -- ${shellWord(program)} ARGS`);
        const hint =
          allowed.length > 0
            ? "run one of those, or ask a person to run this step:"
            : "ask a person to run this step";
        return refusal(agent, `${id} may be given only to the programs in its \`commands\``, hint, allowed);
      }
      if (delivery.masked || (risk === "low" && !delivery.keepToken)) return undefined;
      return refusal(
        agent,
        `--no-mask could print ${risk === "high" ? `${id}, which is high risk` : "the store's token"}`,
        "run it masked:",
        safeCommands(subject).slice(0, 1),
      );
    case "out":
      if (!delivery.tracked) return undefined;
      return refusal(
        agent,
        "git would track that file",
        "choose a path that git ignores, or one outside the repository:",
        [`${invocation} --out "$(mktemp -d)/secret"`],
      );
    case "wrap":
      if (delivery.seconds <= MAX_AGENT_WRAP_SECONDS) return undefined;
      return refusal(agent, "an agent's wrapping token lasts at most 15 minutes", "ask for a shorter one:", [
        `${invocation} --wrap --ttl 15m`,
      ]);
    default:
      return undefined;
  }
}

export function refusal(
  agent: Agent,
  cause: string,
  hint: string,
  commands: readonly string[] = [],
): WardenError {
  return new WardenError(
    "refused",
    `${cause} (${agent.marker} marks this caller as an agent)`,
    hint,
    commands,
  );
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
    "--out FILE",
    "--wrap",
    "--fingerprint",
  ];
  return modes.map((mode) => `${invocationOf(subject)} ${mode}`);
}
