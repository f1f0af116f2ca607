import { join } from "node:path";
import * as z from "zod/mini";
import { readIfPresent } from "../os/files.js";
import type { Folders } from "../os/folders.js";
import { YamlFile } from "../yaml/file.js";

const SECTIONS = ["version", "guards", "budget", "notify", "novelty"] as const;

/**
 * One section of the user's own config.yaml, which alone may hold addresses and commands.
 * Each feature brings the schema of its section. Scalars arrive as text.
 */
export function readConfig<T>(
  folders: Folders,
  section: (typeof SECTIONS)[number],
  schema: z.ZodMiniType<T>,
): T | undefined {
  const file = join(folders.config, "config.yaml");
  const source = readIfPresent(file);
  if (!source) return undefined;
  const yaml = new YamlFile(source, file, "usage");
  const shape = {
    ...Object.fromEntries(SECTIONS.map((name) => [name, z.optional(z.unknown())])),
    version: z.optional(z.literal("1", "must be 1")),
    [section]: z.optional(schema),
  };
  const config: Record<string, unknown> = yaml.validate(
    z.strictObject(shape),
    yaml.content() || {},
    SECTIONS,
  );
  return config[section] as T | undefined;
}
