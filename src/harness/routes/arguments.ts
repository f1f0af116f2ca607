// Just enough of a harness's command line to find a flag or the subcommand. What follows `--` is never a flag.
import { usageError, WardenError } from "../../model/errors.js";

function beforeDashes(args: readonly string[]): readonly string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

export function hasFlag(args: readonly string[], ...names: string[]): boolean {
  return beforeDashes(args).some((arg) => names.includes(arg.replace(/=.*/s, "")));
}

function attachedValue(arg: string, name: string): string | undefined {
  if (arg.startsWith(`${name}=`)) return arg.slice(name.length + 1);
  return name.length === 2 && arg.length > 2 && arg.startsWith(name) ? arg.slice(2) : undefined;
}

/** A flag's values in order, and the arguments without it. With `wanted`, other uses of the flag stay. */
export function takeFlag(
  args: readonly string[],
  names: readonly string[],
  wanted: (value: string) => boolean = () => true,
): { values: string[]; rest: string[] } {
  const { length: end } = beforeDashes(args);
  const values: string[] = [];
  const rest: string[] = [];
  for (let at = 0; at < end; at++) {
    const word = args[at] ?? "";
    const isSeparate = names.includes(word);
    if (isSeparate && at + 1 === end)
      throw usageError(`${word} needs a value`, "add one, or leave it out");
    const value = isSeparate
      ? args[at + 1]
      : names.map((name) => attachedValue(word, name)).find(Boolean);
    if (value === undefined || !wanted(value)) {
      rest.push(word);
      continue;
    }
    values.push(value);
    if (isSeparate) at++;
  }
  return { values, rest: [...rest, ...args.slice(end)] };
}

/** The flags and subcommands that a session cannot cover. */
export interface Unsupported {
  program: string;
  /** Matches the flags that take no value, so that the word after one may be a subcommand. */
  switches: RegExp;
  /** Each reason, with the flags and subcommands that it is true of. */
  reasons: Readonly<Record<string, readonly string[]>>;
}

export function refuseUnsupported(
  args: readonly string[],
  { program, switches, reasons }: Unsupported,
): void {
  const takesValue = (arg = ""): boolean => /^(-\w|--[^=]+)$/.test(arg) && !switches.test(arg);
  const command = beforeDashes(args).find(
    (arg, at) => !arg.startsWith("-") && !takesValue(args[at - 1]),
  );
  for (const [reason, words] of Object.entries(reasons)) {
    const used = words.find((word) =>
      word.startsWith("-") ? hasFlag(args, word) : word === command,
    );
    if (used === undefined) continue;
    const message = `a session cannot protect \`${program} ${used}\`: it ${reason}`;
    throw new WardenError("guard", message, `start ${program} without \`${used}\``);
  }
}
