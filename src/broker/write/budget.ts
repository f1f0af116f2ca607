// An agent's writes in the last hour. Each takes its place before it is made, so that a crowd cannot overdraw.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readRecords } from "../../audit/read.js";
import type { Wait } from "../../model/change.js";
import { makeFolder, nameFor, randomWord } from "../../os/files.js";
import { hasWriteLimits } from "../../rules/caller.js";
import { waitForBudget, writesIn } from "../../rules/writes.js";
import type { Call } from "../call.js";
import { inTurn } from "./in-turn.js";

const HOUR_MS = 3600_000;

/** `taken` counts the writes that are still under way, which the audit log does not have yet. */
export async function budgetSpent(call: Call, taken = 0): Promise<Wait | undefined> {
  if (!hasWriteLimits(call.caller)) return undefined;
  const logged = writesIn(
    readRecords(call.folders, Date.now() - HOUR_MS, { seek: true }),
    call.caller,
  );
  return waitForBudget(call.caller, Math.max(logged, taken), await call.config("budget"));
}

/** Counts one write, unless it has to wait. `refund` is for one that then does not land. */
export async function spendBudget(call: Call): Promise<Spending> {
  if (!hasWriteLimits(call.caller)) return {};
  return inTurn(call, `budget ${call.caller.id}`, () => takePlace(call)).catch(
    async (error: unknown) => {
      // A home folder that is read-only or full stops no write to a server.
      if (!(error instanceof Error && "syscall" in error)) throw error;
      return { wait: await budgetSpent(call) };
    },
  );
}

interface Spending {
  wait?: Wait;
  refund?: () => void;
}

async function takePlace(call: Call): Promise<Spending> {
  const folder = join(call.folders.state, "budget", nameFor(call.caller.id));
  makeFolder(folder);
  const places = readdirSync(folder);
  const expired = places.filter((name) => !(parseInt(name) > Date.now() - HOUR_MS));
  for (const name of expired) rmSync(join(folder, name), { force: true });
  const wait = await budgetSpent(call, places.length - expired.length);
  if (wait) return { wait };
  const place = join(folder, `${Date.now()}-${randomWord()}`);
  writeFileSync(place, "", { mode: 0o600 });
  return { refund: () => rmSync(place, { force: true }) };
}
