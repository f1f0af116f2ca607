import { readSync } from "node:fs";
import { findHarness, HARNESS_NAMES } from "../../../harness/harnesses.js";
import { HookRun, type HookSession, MAX_EVENT_BYTES } from "../../../harness/hook/answer.js";
import { whenReady } from "../../../os/files.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";

const MAX_DRAINED_BYTES = 2 * 1024 * 1024 * 1024;

export function define(command: Command, cli: Cli): void {
  command
    .argument("<harness>", HARNESS_NAMES)
    .remark(
      "A harness runs this before each command, with its event on stdin; `warden setup` installs it.\n" +
        "It prints a denial in the harness's own protocol. To pass it prints nothing, or {} for Cursor.",
    )
    .examples(
      `echo '{"tool_name":"Bash","tool_input":{"command":"bao print token"}}' | warden hook claude`,
    )
    .action((name: string) => runHook(cli, name));
}

/** Answers the event on stdin. */
export async function runHook(cli: Cli, harnessName: string): Promise<void> {
  if (harnessName === "output") return (await import("../../hook-output.js")).maskOutput(cli);
  const harness = findHarness(harnessName);
  const parent: HookSession = {
    confirmRoute: (question) => cli.ask("confirmRoute", { ...question, env: { ...cli.env } }),
    wasRelayed: (use) => cli.ask("wasRelayed", use),
    logDenial: (denial) => cli.ask("logDenial", denial),
  };
  const session = cli.sessionFolder === undefined ? undefined : parent;
  const warden = [process.execPath, process.argv[1] ?? ""];
  const run = new HookRun(cli, harness, { cwd: () => cli.cwd(), warden }, session);
  const { answer, warning } = await run.answer(readEvent);
  if (answer) cli.io.raw(`${JSON.stringify(answer)}\n`);
  if (warning) cli.io.note(warning);
}

/** Setting up process.stdin would cost more than judging the command. */
function readEvent(): Buffer {
  const chunk = Buffer.allocUnsafe(64 * 1024);
  const chunks: Buffer[] = [];
  let size = 0;
  // Past the limit it reads on and keeps nothing: a harness that cannot finish writing may ignore the answer.
  while (size < MAX_DRAINED_BYTES) {
    const length = whenReady(() => readSync(0, chunk));
    if (length === 0) break;
    if (size <= MAX_EVENT_BYTES) chunks.push(Buffer.from(chunk.subarray(0, length)));
    size += length;
  }
  return Buffer.concat(chunks);
}
