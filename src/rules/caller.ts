import type { Signature } from "../model/audit-event.js";
import type { Authorship, Owner } from "../model/history/authors.js";
import type { Agent, AgentMarker, Caller } from "../model/caller.js";
import { type Objection, WardenError } from "../model/errors.js";
import type { Identity, StoreUser } from "../model/store.js";
import type { Env } from "../os/folders.js";

export const loginName = (env: Env): string | undefined => env.USER || env.LOGNAME || undefined;

export function identifyCaller(
  env: Env,
  stdinIsTerminal: () => boolean,
  markers: readonly AgentMarker[],
): Caller {
  const own: AgentMarker = { variable: "WARDEN_AGENT_ID", id: "agent" };
  const present = [own, ...markers].filter(({ variable }) => env[variable] !== undefined);
  const marker =
    present.find(({ isAlsoInTerminals }) => !isAlsoInTerminals) ??
    present.find(() => !stdinIsTerminal());
  if (!marker) return { kind: "person", id: loginName(env) ?? "person" };
  return {
    kind: "agent",
    id: env.WARDEN_AGENT_ID || marker.id,
    marker: marker.variable,
    agentClass: env.WARDEN_AGENT_CLASS || undefined,
  };
}

/** Every caller inside a session is this agent, whatever its variables say. `starter` started the session. */
export function agentInSession(
  starter: Caller,
  session: string,
  id: string,
  agentClass?: string,
): Agent {
  // An agent that starts a session cannot choose another name or class by it.
  const own = starter.kind === "agent" ? starter : { id, agentClass };
  const within = { session, person: starter.id };
  return {
    kind: "agent",
    id: own.id,
    agentClass: own.agentClass,
    marker: "WARDEN_SESSION",
    within,
  };
}

const sessionOf = (caller: Caller): Agent["within"] =>
  caller.kind === "agent" ? caller.within : undefined;

export function describeCaller(caller: Caller): string {
  if (caller.kind === "person") return "a person, as no agent marker is set";
  const why = caller.within
    ? `in a session of ${caller.within.person}`
    : `as ${caller.marker} is set`;
  return `agent ${caller.id}${caller.agentClass ? ` of class ${caller.agentClass}` : ""}, ${why}`;
}

/** How the audit log, notices and a version's record name the caller. */
export function signatureOf(caller: Caller): Signature {
  return { caller: caller.id, agent: caller.kind === "agent", ...sessionOf(caller) };
}

/** What a version records of its writer. An agent's also names the person that it works for. */
export async function authorshipOf(
  caller: Caller,
  { mode, message }: Pick<Authorship, "mode" | "message">,
  findOwner: () => Promise<Owner>,
): Promise<Authorship> {
  const { caller: by, ...rest } = signatureOf(caller);
  const { user, entity } = caller.kind === "agent" ? await findOwner() : {};
  return { by, ...rest, user, entity, mode, message };
}

/** In a session, the store's token is the person's, and so is the name in the server's log. */
export function storeUserOf(caller: Caller): StoreUser {
  if (caller.kind === "person")
    return { name: caller.id, prefersRoles: false, mayBeSandboxed: false, isAgent: false };
  const { id, agentClass, within } = caller;
  return {
    name: within?.person ?? id,
    agentClass,
    prefersRoles: !within,
    mayBeSandboxed: !within,
    isAgent: true,
  };
}

/** The person whose token the caller has, or else whose machine it is on. */
export function ownerOf(env: Env, identity: Identity | undefined): Owner {
  if (identity?.isUnattended) return {};
  return identity ? { user: identity.names[0], entity: identity.id } : { user: loginName(env) };
}

/** Whether a command keeps the caller's store token. An agent's could use it to print a value unmasked. */
export const lendsLogin = ({ kind }: Caller, keepToken: boolean): boolean =>
  keepToken || kind === "person";

/** An agent's terminal has nobody at it to answer a question. */
export const canAnswerPrompts = ({ kind }: Caller): boolean => kind === "person";

/** `action` completes "only a person may ...", and `command` is what to ask them to run. */
export function objectUnlessPerson(caller: Caller, action: string, command: string): Objection {
  if (caller.kind === "person") return undefined;
  return refusal(
    caller,
    `only a person may ${action}`,
    "ask a person to run, in their own terminal:",
    [command],
  );
}

export function refusal(
  agent: Agent,
  cause: string,
  hint: string,
  commands: string[] = [],
): WardenError {
  return new WardenError(
    "refused",
    `${cause} (${agent.marker} marks this caller as an agent)`,
    hint,
    commands,
  );
}
