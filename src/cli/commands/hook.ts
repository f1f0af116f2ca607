import { readFileSync } from "node:fs";
import { findHarness, HARNESS_NAMES } from "../../harness/harnesses/index.js";
import { answerEvent } from "../../harness/hook/answer.js";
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
  const harness = findHarness(harnessName);
  // Setting up process.stdin would cost more than judging the command.
  const { answer, warning } = await answerEvent(cli, harness, readFileSync(0), cli.cwd());
  if (answer) cli.io.raw(`${JSON.stringify(answer)}\n`);
  if (warning) cli.io.note(warning);
}
