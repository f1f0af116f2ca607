import type { FilterWatch } from "../../model/session.js";
import type { Env } from "../../os/folders.js";

export interface WatchedRoute extends FilterWatch {
  pinned: Env;
  /** For a harness that the agent starts. */
  openRelay(): string;
}

/** A harness that the agent starts has pinned variables of its own. Its hook finds them in this variable, as JSON. */
export const NESTED_PINS = "WARDEN_NESTED_PINS";
