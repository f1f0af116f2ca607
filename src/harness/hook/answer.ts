import { appendRecord } from "../../audit/log.js";
import type { Surroundings } from "../../catalog/load.js";
import type { Harness } from "../harness.js";
import { cursor } from "../harnesses/cursor.js";
import { parseEvent, toolCallOf } from "./event.js";
import { judge } from "./judge.js";

interface Answer {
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
): Promise<Answer> {
  const event = parseEvent(input);
  // Cursor also runs Claude Code's hook, and holds it to its own protocol.
  const harness = "cursor_version" in event ? cursor : named;
  const denial = await judge(toolCallOf(event, cwd), surroundings);
  if (!denial) return { answer: harness.pass };
  const { reason, ...details } = denial;
  // The caller is the harness's agent, though no marker may reach a hook's environment.
  const signature = { caller: surroundings.env.WARDEN_AGENT_ID || harness.name, agent: true };
  try {
    appendRecord(surroundings.folders, {
      ...signature,
      event: "refusal",
      mode: "hook",
      outcome: "refused",
      ...details,
    });
    return { answer: harness.deny(reason) };
  } catch {
    return { answer: harness.deny(reason), warning: "warning: the audit log could not be written" };
  }
}
