import * as z from "zod/mini";
import type { Lane } from "../../model/catalog/catalog.js";
import { WardenError } from "../../model/errors.js";
import { addressedTo, HttpClient, type WholeReply } from "../../network/client.js";
import { Dialer } from "../../network/dial.js";
import type { Header } from "../../network/headers.js";
import { errorCode } from "../../os/files.js";
import type { Assessor } from "./novelty.js";

interface EmbeddingsEndpoint {
  url: string;
  model?: string;
  key?: string;
  timeoutSeconds: number;
}

const BATCH = 256;
const EmbeddingsReply = z.object({
  data: z.array(z.object({ index: z.optional(z.number()), embedding: z.array(z.number()) })),
});

/** All that leaves this machine. */
const describe = ({ title, keywords = [] }: Lane): string =>
  [title, ...keywords].filter(Boolean).join(", ");

const failure = (cause: string): WardenError =>
  new WardenError("unreachable", cause, "check `novelty` in your config.yaml");

const unusable = (): WardenError => failure("the embeddings endpoint gave no usable answer");

/** Asks an OpenAI-compatible endpoint. */
export function embeddingsAssessor(endpoint: EmbeddingsEndpoint): Assessor {
  const vectors = new Map<string, number[]>();
  return async (candidate, lanes) => {
    if (describe(candidate) === "") throw failure("the lane has no title or keywords to compare");
    const texts = [...new Set([candidate, ...lanes].map(describe))].filter(
      (text) => text && !vectors.has(text),
    );
    const deadline = Date.now() + endpoint.timeoutSeconds * 1000;
    for (let from = 0; from < texts.length; from += BATCH) {
      const batch = texts.slice(from, from + BATCH);
      const embedded = await embed(endpoint, batch, deadline - Date.now());
      batch.forEach((text, at) => vectors.set(text, embedded[at] ?? []));
    }
    const own = vectors.get(describe(candidate)) ?? [];
    return lanes
      .map(describe)
      .map((text) => (text === "" ? 0 : cosine(own, vectors.get(text) ?? [])));
  };
}

async function embed(
  endpoint: EmbeddingsEndpoint,
  input: string[],
  timeoutMs: number,
): Promise<number[][]> {
  // A foreign error's message may quote the key or the address.
  const { status, text } = await post(endpoint, input, timeoutMs).catch((error: unknown) => {
    throw errorCode(error) === "TIMEOUT"
      ? failure("the embeddings endpoint timed out")
      : unusable();
  });
  if (status >= 400) throw failure(`the embeddings endpoint answered ${status}`);
  const vectors = status < 300 ? vectorsIn(text) : undefined;
  if (vectors?.length !== input.length) throw unusable();
  return vectors;
}

async function post(
  { url, model, key }: EmbeddingsEndpoint,
  input: string[],
  timeoutMs: number,
): Promise<WholeReply> {
  const address = new URL(url);
  const headers: Header[] = [["content-type", "application/json"]];
  if (key) headers.push(["authorization", `Bearer ${key.trim()}`]);
  const client = new HttpClient(address, new Dialer(process.env, { proxyFor: () => undefined }));
  const body = Buffer.from(JSON.stringify({ model, input }));
  const request = { method: "POST", ...addressedTo(address), headers, body };
  return client.sendAndRead(request, timeoutMs).finally(() => client.close());
}

function vectorsIn(text: string): number[][] | undefined {
  try {
    const { data } = EmbeddingsReply.parse(JSON.parse(text));
    return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
  } catch {
    return undefined;
  }
}

function cosine(a: readonly number[], b: readonly number[]): number {
  const dot = (x: readonly number[], y: readonly number[]): number =>
    x.reduce((sum, part, at) => sum + part * (y[at] ?? 0), 0);
  const result = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
  if (a.length !== b.length || Number.isNaN(result))
    throw failure("the embeddings endpoint gave vectors that cannot be compared");
  return result;
}
