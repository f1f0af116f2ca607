import type { FilterWatch } from "../../model/session.js";
import type { Env } from "../../os/folders.js";

export interface WatchedRoute extends FilterWatch {
  pinned: Env;
  /** For a harness that the agent starts. */
  openRelay(): string;
}

/** Such a harness has pins of its own, which its hook finds in this variable, as JSON. */
export const NESTED_PINS = "WARDEN_NESTED_PINS";
