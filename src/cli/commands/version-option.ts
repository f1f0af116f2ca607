import { InvalidArgumentError } from "commander";

/** Parses an option that names a version of a secret. */
export function parseVersion(text: string): number {
  if (/^v?[1-9]\d{0,14}$/.test(text)) return Number(text.replace("v", ""));
  throw new InvalidArgumentError("A version is a number from 1.");
}
