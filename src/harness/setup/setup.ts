// `warden setup`, from what was asked to what was found and done.
import { join } from "node:path";
import { loadCatalog, type Surroundings } from "../../catalog/load.js";
import { describePlainFiles } from "../../credentials/contents.js";
import { hasCode, WardenError } from "../../model/errors.js";
import { realPath } from "../../os/paths.js";
import { findHarness, HARNESS_NAMES } from "../harnesses.js";
import { findHookCommand } from "./hook-command.js";
import { findManaged } from "./managed.js";
import type { PartState } from "./hook-entry.js";
import { detectHarnesses, installAll, type SetupStep, uninstall } from "./install.js";
import { type EditableTarget, type Installer, openTarget } from "./target.js";

export interface SetupRequest {
  /** By default those in use, and for `remove` all. */
  harness?: string[];
  user?: boolean;
  check?: boolean;
  remove?: boolean;
  dryRun?: boolean;
}

export interface Advice {
  message: string;
  commands: string[];
}

interface SetupReport {
  steps: { harness: string; part: string; file: string; result: string }[];
  advice: Advice[];
  /** For `check`: something is missing, old, altered or switched off. */
  hasFinding?: boolean;
  /** For `check`: an organisation requires a session. */
  isSessionRequired?: boolean;
}

const SESSION_MASKS =
  "the hook stops only the reads that it knows. A session also masks all that goes to the model, and keeps your token:";
const INHERITS_TOKEN =
  "outside a session an agent inherits your token, which switches the store's boundary off. Start it in one:";

/** `node` is the program that runs warden. */
export type SetupSurroundings = Surroundings & { cwd: string; node: string };

export async function setup(
  surroundings: SetupSurroundings,
  request: SetupRequest,
): Promise<SetupReport> {
  const target = await openTarget(surroundings, request.user === true);
  const named = request.harness?.map((name) => findHarness(name).name);
  const chosen = named && target.installers.filter(({ name }) => named.includes(name));
  try {
    if (request.remove) return remove(target, chosen ?? target.installers, request);
    return await addOrCheck(surroundings, target, chosen ?? detectHarnesses(target), request);
  } catch (error) {
    if (!hasCode(error, "guard")) throw error;
    if (request.check) throw new WardenError("finding", error.message, error.hint);
    throw new WardenError("guard", `${error.message}; no file was changed`, error.hint);
  }
}

async function addOrCheck(
  surroundings: SetupSurroundings,
  target: EditableTarget,
  harnesses: Installer[],
  { check, dryRun }: SetupRequest,
): Promise<SetupReport> {
  if (harnesses.length === 0) {
    const hint = `name one with \`warden setup --harness NAME\`: ${HARNESS_NAMES}`;
    throw new WardenError(
      check ? "finding" : "usage",
      `found no sign of a harness in ${target.root}`,
      hint,
    );
  }
  const hookCommand = findHookCommand(
    target,
    surroundings.node,
    realPath(join(__dirname, "../bin/warden.js")),
  );
  const managed = check ? await findManaged(target.env) : new Map<string, string>();
  // The organisation's hook does the work of one that is missing here.
  const steps = installAll(harnesses, target, hookCommand).map((step) => {
    const file = managed.get(step.harness);
    const standsIn = file !== undefined && step.part === "hook" && step.state === "missing";
    return standsIn ? { ...step, file, state: "current" as const } : step;
  });
  const notes = harnesses.flatMap((harness) => switchedOffNote(harness, target));
  const plainNote = target.user ? undefined : describePlainFiles(target.root, target.env);
  const plainFiles = plainNote ? [plainNote] : [];
  if (check) {
    if (steps.some(({ state }) => state !== "current"))
      notes.push("run `warden setup` with the same options to put this right");
    const required = [...managed].map(
      ([name, file]) => `your organisation requires a session for ${name}, in ${file}`,
    );
    return {
      ...report(steps, (state) => state, [...notes, ...required, ...plainFiles]),
      hasFinding: notes.length > 0,
      isSessionRequired: managed.size > 0,
    };
  }
  if (!dryRun) target.changes.commit();
  for (const harness of harnesses)
    notes.push(...harness.files(target).notes.map((note) => `${harness.title}: ${note}`));
  if (dryRun)
    notes.push(
      ...harnesses.map((harness) => `${harness.title} would run: ${hookCommand.command(harness)}`),
    );
  if (hookCommand.note) notes.push(hookCommand.note);
  const catalog = await loadCatalog(surroundings, surroundings.cwd).catch((error: unknown) => {
    if (!hasCode(error, "catalog")) throw error;
    const consequence = "the hook denies every read from the store until there is a valid catalog";
    if (!target.user) notes.push(`${consequence}: ${error.message}`);
  });
  const done = { missing: "added", old: "upgraded", altered: "replaced" };
  const resultOf = (state: PartState): string =>
    state === "current" ? "unchanged" : `${dryRun ? "would be " : ""}${done[state]}`;
  const result = report(steps, resultOf, [...notes, ...plainFiles]);
  const filtered = harnesses.filter(({ session }) => session);
  if (filtered.length > 0) result.advice.push(startInSession(SESSION_MASKS, filtered));
  if (catalog?.store === "openbao") result.advice.push(startInSession(INHERITS_TOKEN, harnesses));
  return result;
}

function remove(
  target: EditableTarget,
  harnesses: readonly Installer[],
  { dryRun }: SetupRequest,
): SetupReport {
  const steps = uninstall(harnesses, target);
  if (!dryRun) target.changes.commit();
  const notes = steps.length === 0 ? [`nothing to remove in ${target.root}`] : [];
  return report(steps, () => (dryRun ? "would be removed" : "removed"), notes);
}

function report(
  steps: SetupStep[],
  resultOf: (state: PartState) => string,
  notes: string[],
): SetupReport {
  return {
    steps: steps.map(({ state, ...step }) => ({ ...step, result: resultOf(state) })),
    advice: notes.map((message) => ({ message, commands: [] })),
  };
}

/** Says so when the hook's file has a setting that stops every hook from running. */
function switchedOffNote(harness: Installer, target: EditableTarget): string[] {
  const { title, offSwitch } = harness;
  const { hookFile } = harness.files(target);
  if (!offSwitch || target.setting(hookFile, ...offSwitch.path) !== offSwitch.value) return [];
  return [`${title}: ${offSwitch.path.join(".")} in ${hookFile} switches the hook off`];
}

function startInSession(message: string, harnesses: readonly Installer[]): Advice {
  return { message, commands: harnesses.map(({ program }) => `warden session -- ${program}`) };
}
