import type { ToolUse } from "../model/session.js";
import type { Call } from "./call.js";

/** Whether the tool call came through a session's filter, which will then mask its result too. */
export function wasRelayed({ session }: Call, use: ToolUse): boolean {
  return session?.route.hasRelayed(use) === true;
}
