// A person's answers to "which environment?". Each is a file, named by a digest since a command may hold a secret.
import { dirname, join } from "node:path";
import { pathFromCatalog } from "../../catalog/dotenv/nearest.js";
import { makeFolder, writeAtomically } from "../../os/files.js";
import { readSmallFile } from "../../os/small-file.js";
import { inMainCheckout } from "../../os/worktrees.js";
import { mayReuseAnswer } from "../../rules/mode.js";
import type { Call } from "../call.js";

export interface ModeQuestion {
  cwd: string;
  /** All that the command was followed to, so that a changed script is asked about again. */
  steps: (readonly string[])[];
  choices: string[];
}

export function keptMode(call: Call, question: ModeQuestion): string | undefined {
  const mode = readSmallFile(fileFor(call, question));
  return question.choices.includes(mode) && mayReuseAnswer(call.caller, mode) ? mode : undefined;
}

/** Returns the file that holds the answer. */
export function keepMode(
  call: Call,
  { mode, ...question }: ModeQuestion & { mode: string },
): string {
  call.requirePerson("choose a command's environment", "warden run -- COMMAND", { mode: "exec" });
  const file = fileFor(call, question);
  makeFolder(dirname(file));
  writeAtomically(file, mode);
  return file;
}

function fileFor(call: Call, { cwd, steps, choices }: ModeQuestion): string {
  const { file } = call.catalogFile();
  const text = JSON.stringify([
    inMainCheckout(file) ?? file,
    pathFromCatalog(file, cwd),
    steps,
    choices,
  ]);
  // FNV-1a, since loading node:crypto would take longer than all the rest.
  let digest = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text))
    digest = BigInt.asUintN(64, (digest ^ BigInt(byte)) * 0x100000001b3n);
  return join(call.folders.state, "modes", digest.toString(36));
}
