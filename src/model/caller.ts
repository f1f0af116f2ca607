export interface Agent {
  kind: "agent";
  id: string;
  /** The variable that marked the caller as an agent. */
  marker: string;
  agentClass: string | undefined;
  /** The session that it works in, and the person who started that. */
  within?: { session: string; person: string };
}

export interface Person {
  kind: "person";
  id: string;
}

export type Caller = Agent | Person;

/** A variable that marks the caller as an agent. */
export interface AgentMarker {
  variable: string;
  /** The id that the agent gets when it gives none. */
  id: string;
  /** People's IDE terminals have it too, so it counts only when stdin is no terminal. */
  isAlsoInTerminals?: boolean;
}
