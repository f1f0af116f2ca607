import * as z from "zod/mini";
import type { Folders } from "../os/folders.js";
import { number } from "../yaml/scalars.js";
import { readConfig } from "./config.js";

export interface CollapseRule {
  /** The start of `mount/path`. Absent means every secret. */
  prefix?: string;
  ratio?: number;
  minimum?: number;
  exempt?: boolean;
}

export interface Sections {
  guards: CollapseRule[];
  budget: number;
  notify: string | string[];
}

const wholeNumber = number(/^\d{1,9}$/, "must be a whole number");
const text = z.string().check(z.minLength(1, "is empty"));

const SCHEMAS: { [Name in keyof Sections]: z.ZodMiniType<Sections[Name]> } = {
  guards: z.array(
    z.strictObject({
      prefix: z.optional(z.string()),
      ratio: z.optional(number(/^(0|0?\.\d+|1(\.0+)?)$/, "must be 0 to 1, such as 0.2")),
      minimum: z.optional(wholeNumber),
      exempt: z.optional(z.stringbool("must be true or false")),
    }),
  ),
  budget: wholeNumber,
  notify: z.union(
    [text, z.array(text).check(z.minLength(1, "is empty"))],
    "must be a shell command, or a list of a program and its arguments",
  ),
};

export function readSection<Name extends keyof Sections>(
  folders: Folders,
  name: Name,
): Sections[Name] | undefined {
  return readConfig(folders, name, SCHEMAS[name]);
}
