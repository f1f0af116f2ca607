import type { FilterWatch } from "../../model/session.js";
import type { Env } from "../../os/folders.js";

export interface WatchedRoute extends FilterWatch {
  pinned: Env;
}
