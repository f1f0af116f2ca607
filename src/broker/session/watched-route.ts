import type { FilterWatch, OpenProxy, ProxyTerms } from "../../model/session.js";
import type { Env } from "../../os/folders.js";

export interface WatchedRoute extends FilterWatch {
  pinned: Env;
  /** False for a program that warden has no route for. Its requests may pass the filter by. */
  isHeld: boolean;
  /** Both are for a harness that the agent starts. */
  openRelay(): string;
  openProxy(terms: NestedProxyTerms): Promise<OpenProxy>;
}

export interface NestedProxyTerms extends ProxyTerms {
  awsLogin: Env;
}

/** A harness that the agent starts has pinned variables of its own. Its hook finds them in this variable, as JSON. */
export const NESTED_PINS = "WARDEN_NESTED_PINS";
