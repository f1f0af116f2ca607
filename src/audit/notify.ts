import { childEnvironment } from "../child/environment.js";
import { setting } from "../config/settings.js";
import type { Context } from "../context.js";
import { explain } from "../model/errors.js";

/** What an operator hears of at once. No field can hold a value. */
export interface Notice {
  event: "override" | "proposal" | "taint";
  lane: string;
  version?: number;
  proposal?: string;
  /** The guard that was passed, or the reason why a write waits. */
  rule?: string;
  message?: string;
}

/** Starts the user's `notify` command with the notice on its stdin. Never fails, and never waits for it. */
export async function notifyOperator(context: Context, notice: Notice): Promise<void> {
  const { caller, folders, env, io } = context;
  const warn = (error: unknown): void =>
    io.note(`warning: the operator was not notified: ${explain(error).message}`);
  try {
    const command = await setting(folders, "notify");
    if (command === undefined) return;
    const [program = "", ...args] = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
    const { file: catalog } = await context.catalog();
    const time = new Date().toISOString();
    const line = JSON.stringify({
      v: 1,
      time,
      caller: caller.id,
      agent: caller.kind === "agent",
      ...notice,
      catalog,
    });
    const child = process.getBuiltinModule("node:child_process").spawn(program, args, {
      // Not the project's folder, where a cloned repository could supply the program.
      cwd: folders.config,
      env: childEnvironment(env, new Map(), false),
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    child.on("error", warn).unref();
    child.stdin.on("error", () => undefined).end(`${line}\n`);
  } catch (error) {
    warn(error);
  }
}
