// `warden setup --always`: brings the launchers, the shells and the editors to one state, or reports how far they are from it.
import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { usageError } from "../../model/errors.js";
import { type Env, type Folders, homeFolder } from "../../os/folders.js";
import { realPath } from "../../os/paths.js";
import { which } from "../../os/which.js";
import type { FilteredHarness } from "../harness.js";
import { filteredHarness, findHarness } from "../harnesses.js";
import { PendingFiles } from "../setup/pending-files.js";
import { PreexistingEntries } from "../setup/preexisting.js";
import type { Advice, SetupRequest } from "../setup/setup.js";
import { planEditors } from "./editor-settings.js";
import { launchersFolder, readRecord, RECORD, recordText, type SetupRecord } from "./folder.js";
import * as scripts from "./launcher.js";
import { ALL, type Plan, type Step } from "./part.js";
import { fishInit, shInit } from "./shell-init.js";
import { planShells } from "./shells.js";

interface Site {
  env: Env;
  folders: Folders;
  /** The program that runs warden. */
  node: string;
}

interface Report {
  steps: { part: string; file: string; result: string }[];
  advice: Advice[];
  /** Something is not as it should be, and this run has not put it right. */
  hasFinding: boolean;
}

const DONE = { missing: "added", old: "updated", unwanted: "removed" };

export async function setupAlways(site: Site, request: SetupRequest): Promise<Report> {
  const { env, folders, node } = site;
  const { check, dryRun, remove } = request;
  const home = homeFolder(env);
  const folder = launchersFolder(env);
  const script = realPath(join(__dirname, "../bin/warden.js"));
  if (!remove) refuseUnusable(folder, script);
  const earlier = readRecord(env);
  const advice: Advice[] = [];
  const plan: Plan = {
    env,
    home,
    folder,
    harnesses: harnessesWanted(earlier, request),
    changes: new PendingFiles(realPath(home), true, new PreexistingEntries(folders)),
    warn: (message, ...commands) => advice.push({ message: `warning: ${message}`, commands }),
  };
  const edits = [...(await planShells(plan, earlier.files)), ...planEditors(plan, earlier.files)];
  const files = ownFiles(plan, { folder, node, script });
  const steps = [...planOwnFiles(plan, files), ...edits];
  planRecord(plan, edits);

  if (!check && !dryRun) {
    plan.changes.commit();
    for (const [file, text] of files) if (isScript(text)) chmodSync(file, 0o700);
  }
  const isSettled = steps.every(({ state }) => state === "current");
  const closing = closingNote(plan, request, isSettled);
  return {
    steps: steps.map(({ state, ...step }) => ({ ...step, result: resultOf(state, request) })),
    advice: closing ? [...advice, { message: closing, commands: [] }] : advice,
    hasFinding: check ? !isSettled : steps.some(({ state }) => state === "blocked"),
  };
}

function refuseUnusable(folder: string, script: string): void {
  if (/\/(_npx|dlx)\//.test(script))
    throw usageError(
      "warden is running from a temporary download, which a launcher cannot rely on",
      "install it with `npm install --global warden-cli`",
    );
  if (folder.includes(delimiter))
    throw usageError(
      `${folder} cannot be on PATH, since it has a colon`,
      "start each harness with `warden session --`",
    );
}

/** A later run keeps the earlier choice, and adds or removes those that it names. */
function harnessesWanted(
  earlier: SetupRecord,
  { harness, remove }: SetupRequest,
): FilteredHarness[] {
  const installed = ALL.filter(({ name }) => earlier.harnesses.includes(name));
  const named = harness?.map((name) => {
    const found = filteredHarness(findHarness(name).program);
    if (found) return found;
    throw usageError(`a session cannot filter ${name}`, `run \`warden setup --harness ${name}\``);
  });
  if (remove) return named ? installed.filter((each) => !named.includes(each)) : [];
  if (named) return ALL.filter((each) => installed.includes(each) || named.includes(each));
  return installed.length > 0 ? installed : ALL;
}

/** Each file of the launchers' folder, with its text, or undefined if it is not wanted. */
type OwnFiles = Map<string, string | undefined>;

const isScript = (text: string | undefined): boolean => text?.startsWith("#!") === true;

function ownFiles({ folder, harnesses }: Plan, installation: scripts.Installation): OwnFiles {
  const files: OwnFiles = new Map();
  const put = (file: string, isWanted: boolean, text: string): void =>
    void files.set(file, isWanted ? text : undefined);
  for (const harness of ALL) {
    const isWanted = harnesses.includes(harness);
    put(scripts.launcherPath(folder, harness), isWanted, scripts.launcher(harness, installation));
    if (harness.session.launch.vsCode?.passesProgram)
      put(scripts.wrapperPath(folder, harness), isWanted, scripts.wrapper(harness, installation));
  }
  const programs = harnesses.map(({ program }) => program);
  const shared = {
    "init.sh": shInit(folder, programs),
    "init.fish": fishInit(folder),
    "way-out.cjs": scripts.WAY_OUT_SCRIPT,
    "fallback/warden": scripts.fallbackWarden(installation),
  };
  for (const [name, text] of Object.entries(shared))
    put(join(folder, name), harnesses.length > 0, text);
  return files;
}

function planOwnFiles({ env, folder, harnesses, changes }: Plan, files: OwnFiles): Step[] {
  const isCurrent = [...files].every(
    ([file, text]) => changes.peek(file) === text && (!isScript(text) || which(file, env, folder)),
  );
  const isPresent = [...files.keys()].some(existsSync);
  for (const [file, text] of files) changes.write(file, text, "utf8");
  const step = { part: "launchers", file: folder };
  if (harnesses.length === 0) return isPresent ? [{ ...step, state: "unwanted" }] : [];
  if (isCurrent) return [{ ...step, state: "current" }];
  return [{ ...step, state: isPresent ? "old" : "missing" }];
}

function planRecord({ folder, harnesses, changes }: Plan, edits: readonly Step[]): void {
  const kept = edits.filter(({ state }) => state !== "unwanted");
  const text = recordText({
    harnesses: harnesses.map(({ name }) => name),
    files: [...new Set(kept.map(({ file }) => file))],
  });
  changes.write(join(folder, RECORD), harnesses.length > 0 ? text : undefined, "utf8");
}

function resultOf(state: Step["state"], { check, dryRun }: SetupRequest): string {
  if (state === "blocked") return "left to you";
  if (check) return state;
  return state === "current" ? "unchanged" : `${dryRun ? "would be " : ""}${DONE[state]}`;
}

function closingNote(plan: Plan, request: SetupRequest, isSettled: boolean): string | undefined {
  const programs = plan.harnesses.map(({ program }) => program).join(", ");
  if (isSettled) return programs ? undefined : "nothing to remove";
  if (request.check) return "run `warden setup --always` to put this right";
  if (request.dryRun) return undefined;
  const outcome = programs
    ? `these start in a session: ${programs}`
    : "harnesses start without a session";
  return `open a new terminal, and restart your editors. From then on ${outcome}`;
}

/** For a plain `setup --check`. Nothing, unless the launchers are installed or `isRequired`. */
export async function describeLaunchers(site: Site, isRequired: boolean): Promise<Advice[]> {
  const say = (state: string, ...commands: string[]): Advice[] => [
    { message: `the launchers are ${state}`, commands },
  ];
  if (!existsSync(launchersFolder(site.env)))
    return isRequired ? say("not installed:", "warden setup --always") : [];
  const { hasFinding } = await setupAlways(site, { check: true });
  return hasFinding ? say("out of date:", "warden setup --always --check") : say("in place");
}
