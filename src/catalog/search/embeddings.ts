import * as z from "zod/mini";
import type { Lane } from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import type { Assessor } from "./novelty.js";

interface Endpoint {
  url: string;
  model?: string;
  key?: string;
  timeoutSeconds: number;
}

const BATCH = 256;
const reply = z.object({
  data: z.array(z.object({ index: z.optional(z.number()), embedding: z.array(z.number()) })),
});

/** All that leaves this machine. */
const describe = ({ title, keywords = [] }: Lane): string =>
  [title, ...keywords].filter(Boolean).join(", ");

const failure = (cause: string): WardenError =>
  new WardenError("unreachable", cause, "check `novelty` in your config.yaml");

/** Asks an OpenAI-compatible endpoint. */
export function embeddingsAssessor(endpoint: Endpoint): Assessor {
  const vectors = new Map<string, number[]>();
  return async (candidate, lanes) => {
    if (describe(candidate) === "") throw failure("the lane has no title or keywords to compare");
    const texts = [...new Set([candidate, ...lanes].map(describe))].filter(
      (text) => text && !vectors.has(text),
    );
    const deadline = AbortSignal.timeout(endpoint.timeoutSeconds * 1000);
    for (let from = 0; from < texts.length; from += BATCH) {
      const batch = texts.slice(from, from + BATCH);
      const embedded = await embed(endpoint, batch, deadline);
      batch.forEach((text, at) => vectors.set(text, embedded[at] ?? []));
    }
    const own = vectors.get(describe(candidate)) ?? [];
    return lanes
      .map(describe)
      .map((text) => (text === "" ? 0 : cosine(own, vectors.get(text) ?? [])));
  };
}

async function embed(
  { url, model, key }: Endpoint,
  input: string[],
  signal: AbortSignal,
): Promise<number[][]> {
  // The runtime's own messages may quote the key or the address.
  const unanswered = (): never => {
    throw failure(
      `the embeddings endpoint ${signal.aborted ? "timed out" : "gave no usable answer"}`,
    );
  };
  const headers = {
    "content-type": "application/json",
    ...(key && { authorization: `Bearer ${key}` }),
  };
  const body = JSON.stringify({ model, input });
  const response = await fetch(url, {
    method: "POST",
    headers,
    body,
    signal,
    redirect: "error",
  }).catch(unanswered);
  if (!response.ok) {
    await response.body?.cancel();
    throw failure(`the embeddings endpoint answered ${response.status}`);
  }
  const { data } = reply.safeParse(await response.json().catch(unanswered)).data ?? unanswered();
  if (data.length !== input.length) unanswered();
  return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
}

function cosine(a: readonly number[], b: readonly number[]): number {
  const dot = (x: readonly number[], y: readonly number[]): number =>
    x.reduce((sum, part, at) => sum + part * (y[at] ?? 0), 0);
  const result = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
  if (a.length !== b.length || Number.isNaN(result))
    throw failure("the embeddings endpoint gave vectors that cannot be compared");
  return result;
}
