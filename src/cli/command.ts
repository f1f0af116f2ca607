import { Command as BaseCommand, InvalidArgumentError } from "commander";
import type { Cli } from "./cli.js";

/** Commander's command, with the parts that end each `--help` of warden's. */
export class Command extends BaseCommand {
  declare readonly commands: readonly Command[];

  override createCommand(name?: string): Command {
    return new Command(name);
  }

  remark(text: string): this {
    return this.addHelpText("after", `\n${text}`);
  }

  examples(...lines: string[]): this {
    return this.remark(["Examples:", ...lines].join("\n  "));
  }
}

/** Parses an option that names a version of a secret. */
export function parseVersion(text: string): number {
  if (/^v?[1-9]\d{0,14}$/.test(text)) return Number(text.replace("v", ""));
  throw new InvalidArgumentError("A version is a number from 1.");
}

/** Options that end warden's own arguments: what follows belongs to the command that they start. */
export const STARTS_COMMAND = ["--exec", "--from-exec"];

/** Gives the program with the commands that `wanted` accepts, or failing any, with every command by name alone. */
export type BuildProgram = (cli: Cli, wanted: (name: string) => boolean) => Promise<Command>;
