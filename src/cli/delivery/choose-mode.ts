// The environment of a `run` that names none, in a project whose modes have files of their own.
import type { ModeFiles } from "../../broker/access/permit-lanes.js";
import type { ModeQuestion } from "../../broker/access/kept-modes.js";
import { Follower } from "../../child/intent/follow.js";
import { MODE_VARIABLE, TEST } from "../../child/intent/programs.js";
import { usageError } from "../../model/errors.js";
import { DEFAULT_ENVIRONMENT, isProduction, layerOf } from "../../model/catalog/layers.js";
import { isTerminal } from "../../os/terminal.js";
import { inferMode } from "../../rules/mode.js";
import type { Cli } from "../cli.js";
import { lastSetters } from "./overridden.js";

/** Laravel's file for tests is `.env.testing`. */
const OTHER_NAMES = new Map([
  ["test", "testing"],
  ["production", "prod"],
]);

export async function chooseMode(
  cli: Cli,
  modes: readonly ModeFiles[],
  callerHas: readonly string[],
): Promise<string> {
  const differing = differingModes(modes, callerHas);
  if (differing.length === 0) return DEFAULT_ENVIRONMENT;
  const overriding = differing.flatMap(({ mode, overrides }) => (overrides ? mode : []));
  const modeNamed = (word = ""): string | undefined => {
    const names = [word, OTHER_NAMES.get(word) ?? word];
    const isKnown = isProduction(word) || modes.some(({ mode }) => mode === word);
    return names.find((name) => overriding.includes(name)) ?? (isKnown ? word : undefined);
  };
  const stated = Object.keys(cli.env)
    .filter((name) => MODE_VARIABLE.test(name))
    .sort()
    .map((name) => `${name}=${cli.env[name] ?? ""}`);
  const follower = new Follower(modeNamed);
  const intent = await follower.intentOf([...stated, ...cli.childCommand], cli.cwd());
  const choices = inferMode(intent, overriding, modeNamed(TEST) ?? TEST);
  if (typeof choices === "string") return choices;

  const question = { cwd: cli.cwd(), steps: follower.steps, choices };
  const kept = await cli.ask("keptMode", question);
  if (kept && isProduction(kept)) cli.io.note(`using ${kept}, as you chose for this command`);
  return kept ?? askPerson(cli, question);
}

/** The modes in which a variable that warden would set has its value from another file. */
function differingModes(
  modes: readonly ModeFiles[],
  callerHas: readonly string[],
): { mode: string; overrides: boolean }[] {
  const usual = lastSetters(modes.find(({ mode }) => mode === DEFAULT_ENVIRONMENT)?.files ?? []);
  const wouldSet = [...usual].filter(([name, { isLane }]) => isLane && !callerHas.includes(name));
  return modes.flatMap(({ mode, files }) => {
    if (mode === DEFAULT_ENVIRONMENT) return [];
    const own = lastSetters(
      files,
      wouldSet.map(([name]) => name),
    );
    const others = wouldSet.flatMap(([name, { file }]) => {
      const other = own.get(name)?.file;
      return other === undefined || other === file ? [] : other;
    });
    return others.length > 0
      ? { mode, overrides: others.some((file) => layerOf(file)?.environment === mode) }
      : [];
  });
}

async function askPerson(cli: Cli, question: ModeQuestion): Promise<string> {
  const { choices } = question;
  if (cli.canPrompt && isTerminal(2) && !cli.env.CI) {
    const { choose } = await import("../input/prompt.js");
    const mode = await choose("Which environment is this command for?", choices);
    if (mode !== undefined) {
      await cli.ask("keepMode", { ...question, mode }).then(
        (file) => cli.io.note(`kept for this command; to be asked again, delete ${file}`),
        () => cli.io.note("the answer could not be kept; --env spares you the question"),
      );
      return mode;
    }
  }
  throw usageError(
    "the values differ by environment, and warden will not guess this command's",
    "choose one:",
    choices.map((mode) => `warden run --env ${mode} -- COMMAND`),
  );
}
