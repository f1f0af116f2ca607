// From the options that `access` and `unwrap` share to the one delivery that they ask for.
import { realpathSync } from "node:fs";
import { basename } from "node:path";
import type { Format } from "../../broker/access/render.js";
import type { Context } from "../../context.js";
import { parseDuration } from "../../model/duration.js";
import { WardenError } from "../../model/errors.js";
import { which } from "../../os/which.js";
import type { Delivery } from "../../rules/access.js";
import type { FileTarget } from "./out.js";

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
  keepToken?: true;
}

export type DeliveryRequest =
  | Extract<Delivery, { mode: "exec" | "wrap" }>
  | { mode: "fingerprint" }
  | { mode: "stdout"; unsafe: boolean; stream?: string; format?: Format }
  | { mode: "out"; tracked: boolean; force: boolean; target: FileTarget; format?: Format };

const MODES = ["exec", "out", "wrap", "fingerprint"] as const;
type Mode = (typeof MODES)[number] | "stdout";

function usage(message: string, hint = "see the modes in `warden access --help`"): WardenError {
  return new WardenError("usage", message, hint);
}

function chooseMode(options: DeliveryOptions): Mode {
  const [mode = "stdout", second] = MODES.filter((name) => options[name] !== undefined);
  if (second) throw usage(`--${mode} and --${second} cannot be combined`);
  const belongs: [flag: string, given: unknown, modes: Mode[]][] = [
    ["--no-mask", !options.mask, ["exec"]],
    ["--keep-token", options.keepToken, ["exec"]],
    ["--ttl", options.ttl, ["wrap"]],
    ["--force", options.force, ["out", "stdout"]],
    ["--format", options.format, ["out", "stdout"]],
    ["--unsafe-stdout", options.unsafeStdout, ["out", "stdout"]],
    ["--field", options.field, ["out", "stdout", "wrap", "fingerprint"]],
  ];
  const stray = belongs.find(([, given, modes]) => given && !modes.includes(mode));
  if (stray)
    throw usage(
      mode === "stdout"
        ? `${stray[0]} needs --${stray[2][0] ?? ""}`
        : `${stray[0]} does not go with --${mode}`,
    );
  return mode;
}

export async function readRequest(context: Context, options: DeliveryOptions): Promise<DeliveryRequest> {
  const mode = chooseMode(options);
  const { format } = options;
  const unsafe = options.unsafeStdout === true;
  switch (mode) {
    case "exec": {
      const [program] = context.childCommand;
      if (!program) throw usage("--exec needs a command", "end with `--exec -- COMMAND [ARG...]`");
      return {
        mode,
        programNames: namesOf(program, context),
        masked: options.mask,
        keepToken: options.keepToken === true,
      };
    }
    case "out": {
      const { inspectTarget } = await import("./out.js");
      const target = await inspectTarget(context, options.out ?? "");
      if (target.kind === "stream") return { mode: "stdout", unsafe, stream: target.file, format };
      return { mode, target, tracked: target.tracked, force: options.force === true, format };
    }
    case "wrap":
      return { mode, seconds: parseDuration(options.ttl ?? "2m", "--ttl") };
    case "fingerprint":
      return { mode };
    case "stdout":
      return { mode, unsafe, format };
  }
}

/** /usr/bin/psql is also `psql` if PATH leads there; a ./psql of the caller's making is not. */
function namesOf(program: string, { env, cwd }: Context): string[] {
  if (!program.includes("/")) return [program];
  const [given, onPath] = [program, basename(program)].map((name) => which(name, env, cwd));
  return given && onPath && realpathSync(given) === realpathSync(onPath)
    ? [program, basename(program)]
    : [program];
}
