// The user's or the system's config.yaml, which alone may hold addresses and commands. Scalars arrive as text.
import * as z from "zod/mini";
import { YamlFile } from "../yaml/file.js";
import { FRACTION, fraction, number, text } from "../yaml/scalars.js";

const wholeNumber = number(/^\d{1,9}$/, "must be a whole number");

const SECTIONS = {
  guards: z.array(
    z.strictObject({
      prefix: z.optional(z.string()),
      ratio: z.optional(number(FRACTION, "must be 0 to 1, such as 0.2")),
      minimum: z.optional(wholeNumber),
      exempt: z.optional(z.stringbool("must be true or false")),
    }),
  ),
  budget: wholeNumber,
  notify: z.union(
    [text, z.array(text).check(z.minLength(1, "is empty"))],
    "must be a shell command, or a list of a program and its arguments",
  ),
  novelty: z.strictObject({
    overlap: z.optional(fraction),
    duplicate: z.optional(fraction),
    embeddings: z.optional(
      z.strictObject({
        url: z.string().check(z.regex(/^https?:\/\/\S+$/, "must be an http or https address")),
        model: z.optional(z.string()),
        key_env: z.optional(z.string()),
        timeout: z.optional(number(/^[1-9]\d?$/, "must be 1 to 99 seconds")),
      }),
    ),
  }),
};

export type Config = { [Name in keyof typeof SECTIONS]?: z.infer<(typeof SECTIONS)[Name]> };

/** Checks only that section, so that a mistake in one stops no feature that does without it. */
export function parseSection<Name extends keyof Config>(
  bytes: Buffer,
  file: string,
  name: Name,
): Config[Name] {
  const yaml = new YamlFile(bytes, file, "usage");
  const shape = {
    ...Object.fromEntries(Object.keys(SECTIONS).map((other) => [other, z.optional(z.unknown())])),
    version: z.optional(z.literal("1", "must be 1")),
    [name]: z.optional(SECTIONS[name]),
  };
  const config = yaml.validate(z.strictObject(shape), yaml.content() || {}, Object.keys(shape));
  return (config as Config)[name];
}
