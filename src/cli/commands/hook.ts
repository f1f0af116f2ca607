import { readFileSync } from "node:fs";
import { findHarness, HARNESS_NAMES } from "../../harness/harnesses/index.js";
import { answerEvent, type ConfirmRoute } from "../../harness/hook/answer.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<harness>", HARNESS_NAMES)
    .remark(
      "A harness runs this before each command, with its event on stdin; `warden setup` installs it.\n" +
        "It prints a denial in the harness's own protocol. To pass it prints nothing, or {} for Cursor.",
    )
    .examples(`echo '{"tool_name":"Bash","tool_input":{"command":"bao print token"}}' | warden hook claude`)
    .action((name: string) => runHook(cli, name));
}

/** Answers the event on stdin. */
export async function runHook(cli: Cli, harnessName: string): Promise<void> {
  // A session's plugin for OpenCode speaks Claude Code's protocol.
  const harness =
    harnessName === "opencode" ? { ...findHarness("claude"), name: harnessName } : findHarness(harnessName);
  const confirm: ConfirmRoute | undefined =
    cli.sessionFolder === undefined
      ? undefined
      : (use) => cli.ask("confirmRoute", { env: { ...cli.env }, use });
  // Setting up process.stdin would cost more than judging the command.
  const { answer, warning } = await answerEvent(
    cli,
    harness,
    readFileSync(0),
    () => cli.cwd(),
    confirm,
    confirm && ((denial) => cli.ask("logDenial", denial)),
  );
  if (answer) cli.io.raw(`${JSON.stringify(answer)}\n`);
  if (warning) cli.io.note(warning);
}
