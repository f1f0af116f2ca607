// What sets agents and people apart. Only other rules may import this file.
import type { Caller } from "../model/caller.js";

/** Whether the caller may lower a risk, make a field public or change the applied limits. */
export const mayWiden = ({ kind }: Caller): boolean => kind === "person";

/** Whether the caller's own token must be unable to reach a high-risk value. In a session it has none. */
export const mustBeBounded = (caller: Caller): boolean => caller.kind === "agent" && !caller.within;
