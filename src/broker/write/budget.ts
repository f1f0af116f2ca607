// An agent's writes in the last hour. Each is counted before it is made, so that many at once cannot overdraw.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Wait } from "../../model/change.js";
import { makeFolder, nameFor, randomWord } from "../../os/files.js";
import { hasWriteLimits } from "../../rules/caller.js";
import { waitForBudget } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { inTurn } from "./in-turn.js";

const HOUR_MS = 3600_000;

interface Spending {
  wait?: Wait;
  /** For a write that then does not land. */
  refund?: () => void;
}

/** It has an empty file for each write, named by its time. */
const folderOf = ({ folders, caller }: Call): string =>
  join(folders.state, "budget", nameFor(caller.id));

const isRecent = (name: string): boolean => parseInt(name) > Date.now() - HOUR_MS;

/** Why the caller's next write would have to wait, if it would. */
export async function budgetSpent(call: Call): Promise<Wait | undefined> {
  if (!hasWriteLimits(call.caller)) return undefined;
  const folder = folderOf(call);
  const spent = existsSync(folder) ? readdirSync(folder).filter(isRecent).length : 0;
  return waitForBudget(call.caller, spent, await call.config("budget"));
}

/** Counts one write, unless it has to wait. */
export async function spendBudget(call: Call): Promise<Spending> {
  if (!hasWriteLimits(call.caller)) return {};
  try {
    return await inTurn(call, `budget ${call.caller.id}`, () => countWrite(call));
  } catch (error) {
    // A home folder that is read-only or full stops no write to a server.
    if (!(error instanceof Error && "syscall" in error)) throw error;
    return { wait: await budgetSpent(call) };
  }
}

async function countWrite(call: Call): Promise<Spending> {
  const wait = await budgetSpent(call);
  if (wait) return { wait };
  const folder = folderOf(call);
  makeFolder(folder);
  for (const name of readdirSync(folder))
    if (!isRecent(name)) rmSync(join(folder, name), { force: true });
  const file = join(folder, `${Date.now()}-${randomWord()}`);
  writeFileSync(file, "", { mode: 0o600 });
  return { refund: () => rmSync(file, { force: true }) };
}
