import { join, relative } from "node:path";
import { type Command, Option } from "commander";
import type { Context } from "../../context.js";
import type { Harness } from "../../harness/harness.js";
import { findHarness, HARNESS_NAMES, HARNESSES } from "../../harness/harnesses/index.js";
import { type Advice, switchedOff, tokenAdvice } from "../../harness/setup/advice.js";
import { findLauncher } from "../../harness/setup/hook-command.js";
import { detectHarnesses, installAll, type SetupStep } from "../../harness/setup/install.js";
import { openSite, type Site } from "../../harness/setup/place.js";
import { uninstall } from "../../harness/setup/uninstall.js";
import { EXIT, hasCode, WardenError } from "../../model/errors.js";
import { realPath } from "../../os/paths.js";
import { examples } from "./help.js";

interface Options {
  harness?: string[];
  user?: boolean;
  check?: boolean;
  remove?: boolean;
  dryRun?: boolean;
}

export function define(command: Command, context: Context): void {
  const collect = (names: string, earlier: string[] = []): string[] => [...earlier, ...names.split(",")];
  command
    .option("--harness <name>", `${HARNESS_NAMES}; may be repeated (default: those in use)`, collect)
    .option("--user", "set up your home folder, not the project")
    .option("--dry-run", "say what would change, and change nothing")
    .addOption(new Option("--check", "exit 9 if the set-up is missing, old or altered").conflicts("remove"))
    .option("--remove", "take the set-up out again")
    .addHelpText(
      "after",
      examples(
        "warden setup",
        "warden setup --harness claude --harness codex --dry-run",
        "warden setup --user --check",
        "warden setup --remove",
      ),
    )
    .action(async (options: Options) => {
      const site = openSite(context, options.user === true);
      const named = options.harness?.map(findHarness);
      const chosen = named && HARNESSES.filter((harness) => named.includes(harness));
      try {
        if (options.remove) remove(context, site, chosen ?? HARNESSES, options);
        else await setUp(context, site, chosen ?? detectHarnesses(site), options);
      } catch (error) {
        if (!hasCode(error, "guard")) throw error;
        if (options.check) throw new WardenError("finding", error.message, error.hint);
        throw new WardenError("guard", `${error.message}; no file was changed`, error.hint);
      }
    });
}

async function setUp(
  context: Context,
  site: Site,
  harnesses: Harness[],
  { check, dryRun }: Options,
): Promise<void> {
  if (harnesses.length === 0) {
    const hint = `name one with \`warden setup --harness NAME\`: ${HARNESS_NAMES}`;
    throw new WardenError(check ? "finding" : "usage", `found no sign of a harness in ${site.root}`, hint);
  }
  const launcher = findLauncher(site, realPath(join(__dirname, "../bin/warden.js")));
  const steps = installAll(harnesses, site, launcher);
  const off = harnesses.flatMap((harness) => switchedOff(harness, site, harness.layout(site).hookFile));
  if (check) {
    const stale = steps.some(({ state }) => state !== "current");
    const advice = stale
      ? [{ message: "run `warden setup` with the same options to put this right", commands: [] }]
      : [];
    report(context, site, steps, ({ state }) => state, [...off, ...advice]);
    if (stale || off.length > 0) process.exitCode = EXIT.finding;
    return;
  }
  if (!dryRun) site.changes.commit();
  const notes = harnesses.flatMap((harness) =>
    harness.layout(site).notes.map((note) => `${harness.title}: ${note}`),
  );
  if (dryRun)
    notes.push(...harnesses.map((harness) => `${harness.title} would run: ${launcher.command(harness)}`));
  if (launcher.note) notes.push(launcher.note);
  const catalog = await context.catalog().catch((error: unknown) => {
    if (!hasCode(error, "catalog")) throw error;
    if (!site.user)
      notes.push(
        `the hook denies every read from the store until there is a valid catalog: ${error.message}`,
      );
  });
  const advice = [
    ...off,
    ...notes.map((message) => ({ message, commands: [] })),
    ...(catalog ? tokenAdvice(harnesses, catalog, site) : []),
  ];
  const result = ({ state }: SetupStep): string => {
    if (state === "current") return "unchanged";
    return `${dryRun ? "would be " : ""}${{ missing: "added", old: "upgraded", altered: "replaced" }[state]}`;
  };
  report(context, site, steps, result, advice);
}

function remove(context: Context, site: Site, harnesses: readonly Harness[], { dryRun }: Options): void {
  const steps = uninstall(harnesses, site);
  if (!dryRun) site.changes.commit();
  const advice = steps.length === 0 ? [{ message: `nothing to remove in ${site.root}`, commands: [] }] : [];
  report(context, site, steps, () => (dryRun ? "would be removed" : "removed"), advice);
}

function report(
  { io, options, cwd }: Context,
  site: Site,
  steps: SetupStep[],
  result: (step: SetupStep) => string,
  advice: Advice[],
): void {
  const shown = (file: string): string => (site.user ? file : relative(cwd, file));
  const rows = steps.map((step) => ({
    harness: step.harness,
    part: step.part,
    file: step.file,
    result: result(step),
  }));
  if (options.json) {
    io.json({ steps: rows, advice });
    return;
  }
  if (rows.length > 0)
    io.table(
      ["HARNESS", "PART", "FILE", "RESULT"],
      rows.map((row) => [row.harness, row.part, shown(row.file), row.result]),
    );
  for (const { message, commands } of advice) io.note(message, ...commands);
}
