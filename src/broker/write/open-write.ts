import { randomBytes } from "node:crypto";
import type { WriteIntent } from "../../model/change.js";
import type { CurrentSecret } from "../../model/remembered.js";
import { Secret, valueFromBytes } from "../../model/secret.js";
import type { Call } from "../call.js";
import type { Written } from "./submit.js";

export interface WritePlan {
  intent: WriteIntent;
  /** The secret as it was when the write began. */
  base: CurrentSecret;
  /** The field that `put` writes, or the variable that `set` writes. */
  name: string;
  /** Where the value will come from. A random one never leaves the broker. */
  from: "input" | "random" | "command";
  /** Keeps the final line end of a single line. */
  raw: boolean;
  /** For `set`: the dotenv file that the lane stands for. */
  dotenvFile?: string;
}

export interface GivenValue {
  /** Absent for a random value. */
  input?: Buffer;
  /** The program that printed the input, and how it ended if it failed. */
  command?: { program: string; failure?: string };
}

export interface WriteResult {
  /** Absent if the lane had this value already. */
  written?: Written;
  fingerprint: string;
  /** `set` added the variable to the lane. */
  isNew?: boolean;
  /** Why the lane that `set` made is a draft. */
  waits?: string;
}

/** A `put` or `set` that has passed its first checks, and waits for its value. */
export class OpenWrite {
  constructor(
    readonly plan: WritePlan,
    readonly store: (call: Call, given: GivenValue) => Promise<WriteResult>,
  ) {}
}

/** With no input, the value is random. */
export function valueToWrite(input: Buffer | undefined, raw: boolean): Secret {
  // Hexadecimal needs no quoting in a URL, a shell or a config file.
  if (!input) return new Secret(randomBytes(32).toString("hex"));
  // White space alone counts as an empty value, which the guards refuse.
  if (input.toString().trim() === "") return new Secret("");
  return valueFromBytes(input, raw);
}
