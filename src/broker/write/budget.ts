// An agent's writes in the last hour. Each is counted before it is made, so that many at once cannot overdraw.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Wait } from "../../model/change.js";
import { makeFolder, nameFor, randomWord } from "../../os/files.js";
import { type Budget, budgetFor, waitForBudget } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { inTurn } from "./in-turn.js";

interface Spending {
  wait?: Wait;
  /** For a write that then does not land. */
  refund?: () => void;
}

/** The folder has an empty file for each write, named by its time. */
const folderOf = ({ folders }: Call, { holder }: Budget): string =>
  join(folders.state, "budget", nameFor(holder));

const isRecent = (name: string, { periodMs }: Budget): boolean =>
  parseInt(name) > Date.now() - periodMs;

/** Why the caller's next write would have to wait, if it would. */
export async function budgetSpent(call: Call): Promise<Wait | undefined> {
  const budget = budgetFor(call.caller);
  if (!budget) return undefined;
  const folder = folderOf(call, budget);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const spent = names.filter((name) => isRecent(name, budget)).length;
  return waitForBudget(budget, spent, await call.config("budget"));
}

/** Counts one write, unless it has to wait. */
export async function spendBudget(call: Call): Promise<Spending> {
  const budget = budgetFor(call.caller);
  if (!budget) return {};
  try {
    return await inTurn(call, `budget ${budget.holder}`, () => countWrite(call, budget));
  } catch (error) {
    // A home folder that is read-only or full stops no write to a server.
    if (!(error instanceof Error && "syscall" in error)) throw error;
    return { wait: await budgetSpent(call) };
  }
}

async function countWrite(call: Call, budget: Budget): Promise<Spending> {
  const wait = await budgetSpent(call);
  if (wait) return { wait };
  const folder = folderOf(call, budget);
  makeFolder(folder);
  for (const name of readdirSync(folder))
    if (!isRecent(name, budget)) rmSync(join(folder, name), { force: true });
  const file = join(folder, `${Date.now()}-${randomWord()}`);
  writeFileSync(file, "", { mode: 0o600 });
  return { refund: () => rmSync(file, { force: true }) };
}
