import { existsSync } from "node:fs";
import { childEnvironment } from "../child/environment.js";
import type { Signature } from "../model/audit-event.js";
import { explain } from "../model/errors.js";
import { signatureOf } from "../rules/caller.js";
import type { Call } from "./call.js";
import { keepInTrail } from "./trail.js";

/** What an operator hears of at once. No field can hold a value. */
export interface Notice {
  event: "override" | "proposal" | "taint";
  lane?: string;
  version?: number;
  proposal?: string;
  /** The guard that was passed, or the reason why a write waits. */
  rule?: string;
  message?: string;
}

/** Tells this machine's `notify` command, and the store's trail. `mode` is as in the audit log. Never fails. */
export async function notifyOperator(
  call: Call,
  notice: Notice & { event: "override" | "taint"; mode: string },
): Promise<void> {
  const { event, mode, ...facts } = notice;
  await runNotify(call, { event, ...facts });
  await keepInTrail(call, { event, mode, outcome: outcomeOf(facts), ...facts });
}

const outcomeOf = ({ proposal, version }: Omit<Notice, "event">): "queued" | "ok" =>
  proposal !== undefined && version === undefined ? "queued" : "ok";

/** Logs that a guard was overridden, and tells the operator. */
export async function recordOverride(
  call: Call,
  mode: string,
  notice: Omit<Notice, "event">,
): Promise<void> {
  const { lane, version, proposal, rule } = notice;
  call.audit({
    event: "override",
    mode,
    outcome: outcomeOf(notice),
    lane,
    version,
    proposal,
    rule,
  });
  await notifyOperator(call, { event: "override", mode, ...notice });
}

/** Starts the user's `notify` command with the notice on its stdin. Never fails, and never waits for it. */
export async function runNotify(
  call: Call,
  notice: Notice,
  by: Signature = signatureOf(call.caller),
): Promise<void> {
  try {
    const command = await call.config("notify");
    if (command === undefined) return;
    const [program = "", ...args] =
      typeof command === "string" ? ["/bin/sh", "-c", command] : command;
    const { file: catalog } = await call.catalog();
    const line = JSON.stringify({
      v: 1,
      time: new Date().toISOString(),
      ...by,
      ...notice,
      catalog,
    });
    const { startHelper } = await import("../os/helper-programs.js");
    const child = startHelper(program, args, {
      // Not the project's folder, where a cloned repository could supply the program.
      cwd: existsSync(call.folders.config) ? call.folders.config : "/",
      env: childEnvironment(call.env, false),
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    if (child.pid === undefined) throw (await child).cause;
    child.unref();
    child.stdin.end(`${line}\n`);
  } catch (error) {
    call.note(`warning: the operator was not notified: ${explain(error).message}`);
  }
}
