import { withPlainWordsOnly } from "../detect/prose.js";
import type { Caller } from "../model/caller.js";

/** Any tool can write a mark's message, so an agent sees it without what could be a secret. */
export function markMessageFor(caller: Caller, message: string): string {
  return caller.kind === "person" ? message : withPlainWordsOnly(message);
}
