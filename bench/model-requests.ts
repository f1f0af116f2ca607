// Requests as a harness sends them to its model, and what the filter adds to each.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { type Agent, type IncomingMessage, request, type RequestListener } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { target } from "./measure.js";

export const VALUES = Array.from(
  { length: 100 },
  () => `demo_${randomBytes(27).toString("base64url")}`,
);
export const TURN_BYTES = 4000;

export const EDIT = {
  file_path: "large.js",
  old_string: 'key("[warden:masked V0]")',
  new_string: 'key("[warden:masked V0]", 2)',
};
const EDIT_CALL = `data: ${JSON.stringify({ content: [{ type: "tool_use", name: "Edit", input: EDIT }] })}\n\n`;

export const median = (times: number[]): number =>
  times.sort((a, b) => a - b)[times.length >> 1] ?? NaN;

export const answerAsProvider: RequestListener = (incoming, response) => {
  incoming.resume().on("end", () => {
    response.write('data: {"id":"toolu_1"}\n\n');
    if (incoming.url?.endsWith("edit")) response.write(EDIT_CALL);
    if (incoming.url?.endsWith("slow"))
      setTimeout(() => response.end(String(performance.now())), 5);
    else response.end();
  });
};

type Send = (path: string, body: Buffer) => ReturnType<typeof post>;

export async function timeRequests(filtered: Send, direct: Send): Promise<void> {
  const nextTurn = turns();
  console.log("\n| A request, against the same one unfiltered | Added |\n| --- | --: |");
  for (const megabytes of [1, 10]) {
    const earlier = Array.from({ length: (megabytes * 2 ** 20) / TURN_BYTES }, nextTurn).join();
    const added = async (): Promise<number> => {
      const body = Buffer.from(`{"model":"m","messages":[${earlier},${nextTurn()}]}`);
      return (await filtered("/", body)).ms - (await direct("/", body)).ms;
    };
    console.log(`| ${megabytes} MB, all new | ${(await added()).toFixed(0)} ms |`);
    const times = [];
    for (let run = 0; run < 31; run++) times.push(await added());
    console.log(`| ${megabytes} MB, with one new turn | ${median(times).toFixed(1)} ms |`);
    if (megabytes === 1)
      target("ms added to 1 MB whose earlier turns were seen", median(times), { atMost: 10 });
  }

  const delays = [];
  for (let run = 0; run < 31; run++) {
    const { last } = await filtered("/slow", Buffer.from("{}"));
    delays.push(performance.now() - Number(last));
  }
  target("ms from the provider's write to the harness's read", median(delays), { atMost: 2 });
}

/** Tool results cut from the installed packages' source. One in fifty holds a value. */
export function turns(): () => string {
  const files = readdirSync("node_modules/eslint/lib/rules").filter((name) => name.endsWith(".js"));
  const source = files
    .map((name) => readFileSync(join("node_modules/eslint/lib/rules", name), "utf8"))
    .join("");
  let made = 0;
  return () => {
    const from = (++made * TURN_BYTES) % (source.length - TURN_BYTES);
    const content = `${made} ${made % 50 === 0 ? (VALUES[made % 100] ?? "") : ""} ${source.slice(from, from + 0.85 * TURN_BYTES)}`;
    return JSON.stringify({
      role: "user",
      content: [{ type: "tool_result", tool_use_id: `toolu_${made}`, content }],
    });
  };
}

export async function post(
  url: string,
  body: Buffer,
  agent?: Agent,
): Promise<{ ms: number; last: string }> {
  // A harness leaves the filter idle between requests.
  await sleep(1);
  const start = performance.now();
  const [reply] = (await once(request(url, { method: "POST", agent }).end(body), "response")) as [
    IncomingMessage,
  ];
  if (reply.statusCode !== 200) throw new Error(`the filter answered ${reply.statusCode ?? 0}`);
  let last = "";
  for await (const chunk of reply as AsyncIterable<Buffer>) last = chunk.toString();
  return { ms: performance.now() - start, last };
}
