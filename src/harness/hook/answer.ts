import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { appendRecord } from "../../audit/log.js";
import type { Context } from "../../context.js";
import { writeCache } from "../../os/cache.js";
import type { Harness } from "../harness.js";
import { cursor } from "../harnesses/cursor.js";
import { findHarness } from "../harnesses/index.js";
import type { Denial } from "./denials.js";
import { parseEvent, toolCallOf } from "./event.js";
import { judge } from "./judge.js";

/** Answers the event on stdin. A pass never says "allow", which would skip the user's own approval. */
export async function answerEvent(context: Context, harnessName: string): Promise<void> {
  const named = findHarness(harnessName);
  await rehearse(context);
  // Setting up process.stdin would cost more than judging the command.
  const event = parseEvent(readFileSync(0));
  // Cursor also runs Claude Code's hook, and holds it to its own protocol.
  const harness = "cursor_version" in event ? cursor : named;
  const denial = await judge(toolCallOf(event, context.cwd), context);
  const answer = denial ? harness.deny(denial.reason) : harness.pass;
  if (answer) context.io.raw(`${JSON.stringify(answer)}\n`);
  if (denial) audit(context, harness, denial);
}

/** The code cache keeps only what a build's first call ran, so that call also judges some common syntax. */
async function rehearse(context: Context): Promise<void> {
  const marker = join(context.buildCache, "hook-rehearsed");
  if (existsSync(marker)) return;
  const command = `A=1 git diff 'a' > "$B" 2>&1; for f in *.c; do sed -n 1p "\${f}"; done; echo $(ls) | grep -e a <<E\nb\nE`;
  await judge(
    { kind: "shell", command: `cd a && cat ./*.a | head -1 || ${command}`, cwd: "/nowhere" },
    context,
  );
  writeCache(marker, () => "");
}

/** The caller is the harness's agent, though no marker may reach a hook's environment. */
function audit(
  { env, folders, io }: Context,
  harness: Harness,
  { rule, lane, program, catalog }: Denial,
): void {
  const caller = env.WARDEN_AGENT_ID || harness.name;
  const event = { event: "refusal", mode: "hook", outcome: "refused", rule, lane, program } as const;
  try {
    appendRecord(folders, { v: 1, time: new Date().toISOString(), caller, agent: true, ...event, catalog });
  } catch {
    io.note("warning: the audit log could not be written");
  }
}
