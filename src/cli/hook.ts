import { readFileSync } from "node:fs";
import { findHarness } from "../harness/harnesses/index.js";
import { answerEvent } from "../harness/hook/answer.js";
import type { Cli } from "./cli.js";

/** Answers the event on stdin. */
export async function runHook(cli: Cli, harnessName: string): Promise<void> {
  const harness = findHarness(harnessName);
  // Setting up process.stdin would cost more than judging the command.
  const { answer, warning } = await answerEvent(cli, harness, readFileSync(0), cli.cwd());
  if (answer) cli.io.raw(`${JSON.stringify(answer)}\n`);
  if (warning) cli.io.note(warning);
}
