import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Gate } from "../catalog/search/novelty.js";
import { localAssessor } from "../catalog/search/word-vectors.js";
import type { Context } from "../context.js";
import { fraction, number } from "../yaml/scalars.js";

const settingsSchema = z.strictObject({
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
});

/** The gate as the user's own config sets it up. */
export async function openGate({ folders, env }: Context): Promise<Gate> {
  // Most users have no config, and reading one loads the YAML parser.
  const settings = existsSync(join(folders.config, "config.yaml"))
    ? (await import("./config.js")).readConfig(folders, "novelty", settingsSchema)
    : undefined;
  const { overlap = 0.88, duplicate = 0.97, embeddings } = settings ?? {};
  if (!embeddings) return { assessor: localAssessor, overlap, duplicate };
  const { url, model, key_env: keyVariable, timeout: timeoutSeconds = 10 } = embeddings;
  const { embeddingsAssessor } = await import("../catalog/search/embeddings.js");
  const assessor = embeddingsAssessor({ url, model, key: keyVariable && env[keyVariable], timeoutSeconds });
  return { assessor, overlap, duplicate };
}
