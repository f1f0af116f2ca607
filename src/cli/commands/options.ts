import { InvalidArgumentError } from "commander";

/** The examples that end a command's `--help`: `.addHelpText("after", examples(...))`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** Parses an option that names a version of a secret. */
export function parseVersion(text: string): number {
  if (/^v?[1-9]\d{0,14}$/.test(text)) return Number(text.replace("v", ""));
  throw new InvalidArgumentError("A version is a number from 1.");
}
