import { appendRecord } from "../../audit/log.js";
import type { Surroundings } from "../../catalog/load.js";
import type { Harness } from "../harness.js";
import { cursor } from "../harnesses/cursor.js";
import { parseEvent, toolCallOf } from "./event.js";
import { judge } from "./judge.js";

interface HookAnswer {
  /** In the harness's own protocol. A pass never says "allow", which would skip the user's own approval. */
  answer: object | undefined;
  warning?: string;
}

/** `cwd` counts only for an event that names no folder. */
export async function answerEvent(
  surroundings: Surroundings,
  named: Harness,
  input: Buffer,
  cwd: string,
): Promise<HookAnswer> {
  const event = parseEvent(input);
  // Cursor also runs Claude Code's hook, but expects the answer in Cursor's protocol.
  const harness = "cursor_version" in event ? cursor : named;
  const denial = await judge(toolCallOf(event, cwd), surroundings);
  if (!denial) return { answer: harness.pass };
  const { reason, ...details } = denial;
  // The caller is the harness's agent, though no marker may reach a hook's environment.
  const caller = surroundings.env.WARDEN_AGENT_ID || harness.name;
  const refusal = { caller, agent: true, event: "refusal", mode: "hook", outcome: "refused" } as const;
  try {
    appendRecord(surroundings.folders, { ...refusal, ...details });
    return { answer: harness.deny(reason) };
  } catch {
    return { answer: harness.deny(reason), warning: "warning: the audit log could not be written" };
  }
}
