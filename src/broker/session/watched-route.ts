import type { FilterWatch, OpenProxy, ProxyTerms } from "../../model/session.js";
import type { Env } from "../../os/folders.js";

export interface WatchedRoute extends FilterWatch {
  pinned: Env;
  /** False for a program that warden has no route for. Its requests may pass the filter by. */
  isHeld: boolean;
  /** Has the filter mask the files in a project's folder, and restore edits there. */
  cover(top: string): void;
  /** Both are for a harness that the agent starts. */
  openRelay(): string;
  openProxy(terms: NestedProxyTerms): Promise<OpenProxy>;
}

/** What came of a folder that the hook reported. */
export interface Following {
  /** Why the prompt must stop, if it must. */
  reason?: string;
  /** For the person. */
  notice?: string;
}

export interface NestedProxyTerms extends ProxyTerms {
  awsLogin: Env;
}

/** A harness that the agent starts has pinned variables of its own. Its hook finds them in this variable, as JSON. */
export const NESTED_PINS = "WARDEN_NESTED_PINS";
