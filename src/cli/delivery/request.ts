// From the options that `access` and `unwrap` share to the one delivery that they ask for.
import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { Option } from "commander";
import { type Delivery, type Format, FORMATS } from "../../model/delivery.js";
import { parseDuration } from "../../model/duration.js";
import { usageError, type WardenError } from "../../model/errors.js";
import { which } from "../../os/which.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";
import { stillExported } from "./exported.js";
import type { OutTarget } from "./out.js";

export interface DeliveryOptions {
  exec?: true;
  out?: string;
  wrap?: true;
  fingerprint?: true;
  unsafeStdout?: true;
  field?: string;
  format?: Format;
  force?: true;
  ttl?: string;
  mask: boolean;
  proxy: boolean;
  keepToken?: true;
}

const MODES = ["exec", "out", "wrap", "fingerprint"] as const;
type Mode = (typeof MODES)[number] | "stdout";

function usage(message: string, hint = "see the modes in `warden access --help`"): WardenError {
  return usageError(message, hint);
}

function chooseMode(options: DeliveryOptions): Mode {
  const [mode = "stdout", second] = MODES.filter((name) => options[name] !== undefined);
  if (second) throw usage(`--${mode} and --${second} cannot be combined`);
  const belongs: [flag: string, given: unknown, modes: Mode[]][] = [
    ["--no-mask", !options.mask, ["exec"]],
    ["--no-proxy", !options.proxy, ["exec"]],
    ["--keep-token", options.keepToken, ["exec"]],
    ["--ttl", options.ttl, ["wrap"]],
    ["--force", options.force, ["out", "stdout"]],
    ["--format", options.format, ["out", "stdout"]],
    ["--unsafe-stdout", options.unsafeStdout, ["out", "stdout"]],
    ["--field", options.field, ["out", "stdout", "wrap", "fingerprint"]],
  ];
  const stray = belongs.find(([, given, modes]) => given && !modes.includes(mode));
  if (!stray) return mode;
  const [flag, , [needed = ""]] = stray;
  throw usage(
    mode === "stdout" ? `${flag} needs --${needed}` : `${flag} does not go with --${mode}`,
  );
}

export interface AskedDelivery {
  delivery: Delivery;
  target?: OutTarget;
  /** What `warden env` has put in the caller's environment. */
  exported?: ReadonlyMap<string, string>;
}

export async function askedDelivery(cli: Cli, options: DeliveryOptions): Promise<AskedDelivery> {
  const mode = chooseMode(options);
  const { format, force = false, keepToken = false, unsafeStdout: unsafe = false } = options;
  const printing = {
    mode: "stdout",
    unsafe,
    format: format ?? (cli.json ? "json" : undefined),
  } as const;
  switch (mode) {
    case "exec": {
      const [program] = cli.childCommand;
      if (!program) throw usage("--exec needs a command", "end with `--exec -- COMMAND [ARG...]`");
      const exported = await stillExported(cli);
      const callerHas = Object.keys(cli.env).filter((name) => !exported.has(name));
      return {
        exported,
        delivery: {
          mode,
          ...namesOf(program, cli),
          noMask: !options.mask,
          noProxy: !options.proxy,
          keepToken,
          callerHas,
        },
      };
    }
    case "out": {
      const target = (await import("./out.js")).inspectTarget(cli, options.out ?? "", force);
      if (target.kind === "stream") return { delivery: printing, target };
      return {
        delivery: { mode, force, format, file: target.file, replaces: target.replaced() },
        target,
      };
    }
    case "wrap":
      return { delivery: { mode, seconds: parseDuration(options.ttl ?? "2m", "--ttl") } };
    case "fingerprint":
      return { delivery: { mode } };
    case "stdout":
      return { delivery: printing };
  }
}

/** /usr/bin/psql is also `psql` if PATH leads there; a ./psql of the caller's making is not. */
function namesOf(typed: string, cli: Cli): { programNames: string[]; program?: string } {
  const program = basename(typed);
  const file = which(typed, cli.env, cli.cwd());
  if (!file) return { programNames: [typed] };
  const onPath = typed !== program && which(program, cli.env, cli.cwd());
  const isSame = onPath && realpathSync(file) === realpathSync(onPath);
  return { program, programNames: isSame ? [typed, program] : [typed] };
}

/** The modes that `access` and `unwrap` share. */
export function addDeliveryOptions(command: Command): Command {
  command.option(
    "--exec",
    "run the command that follows with the values in its environment, and mask its output",
  );
  return addExecOptions(command, "with --exec, ")
    .option("--out <file>", "write a private file that git would not track")
    .addOption(
      new Option(
        "--format <format>",
        "raw for one field and dotenv for several, unless told",
      ).choices(FORMATS),
    )
    .option("--force", "with --out, replace the file")
    .option("--wrap", "print a token that opens once, to hand the values to someone else")
    .option("--ttl <duration>", "with --wrap, its life (default: 2m; at most 15m for an agent)")
    .option("--fingerprint", "print a keyed fingerprint, to compare values without seeing them")
    .option("--field <field>", "only this field")
    .option("--unsafe-stdout", "print a high-risk value (for people)");
}

/** What `run` shares with those too. */
export function addExecOptions(command: Command, lead = ""): Command {
  return command
    .option("--no-mask", `${lead}leave the output as it is (for people)`)
    .option("--no-proxy", `${lead}hand over a value that is bound to hosts (for people)`)
    .option("--keep-token", `${lead}leave the store's token in the environment, masked`);
}
