// Cleaning a conversation's records at the end of a session.
import { randomBytes, randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { RequestMasker } from "../../src/mask/request/request-masker.js";
import { Secret } from "../../src/model/secret.js";
import { cleanTranscripts } from "../../src/harness/conversations.js";
// Loaded here, so that compiling it is not timed with the first transcript.
import "../../src/transcripts/clean.js";
import { target } from "../measure.js";
import type { Workbench } from "../workbench.js";

const MEGABYTE = 2 ** 20;
const VALUES = Array.from({ length: 20 }, () => `demo-${randomBytes(15).toString("base64url")}`);

interface Shape {
  name: string;
  megabytes: number;
  /** The characters of a tool's output in each record. */
  output: number;
  /** One record in so many holds a value. */
  every: number;
}

const SHAPES: Shape[] = [
  { name: "A usual session, with no value", megabytes: 0.5, output: 4000, every: Infinity },
  { name: "100 MB, with no value", megabytes: 100, output: 4000, every: Infinity },
  { name: "100 MB, with a value in one record of 100", megabytes: 100, output: 4000, every: 100 },
  { name: "100 MB, with a value in every record", megabytes: 100, output: 4000, every: 1 },
  {
    name: "100 MB in two lines, each with a value",
    megabytes: 100,
    output: 48 * MEGABYTE,
    every: 1,
  },
];

export async function run({ folder }: Workbench): Promise<void> {
  const home = join(folder, "transcripts");
  const project = join(home, ".claude/projects/demo");
  const results: { elapsed: number; growth: number }[] = [];
  console.log(
    "\n| Transcript | Time | Processor time | Peak memory gained |\n| --- | --: | --: | --: |",
  );
  for (const shape of SHAPES) {
    const id = randomUUID();
    mkdirSync(project, { recursive: true });
    writeTranscript(join(project, `${id}.jsonl`), shape);
    const masker = usedMasker();
    const peak = process.resourceUsage().maxRSS;
    const usage = process.cpuUsage();
    const start = performance.now();
    const conversations = {
      harness: "claude",
      ids: [id],
      env: { HOME: home, TMPDIR: home },
      cwd: home,
    };
    const { cleaned } = await cleanTranscripts({ ...conversations, since: 0 }, masker);
    const elapsed = performance.now() - start;
    const { user, system } = process.cpuUsage(usage);
    const growth = (process.resourceUsage().maxRSS - peak) / 1024;
    if (cleaned.length !== Number(shape.every < Infinity))
      throw new Error(`${shape.name} went wrong`);
    const times = [elapsed, (user + system) / 1000].map((time) => `${time.toFixed(0)} ms`);
    console.log(`| ${shape.name} | ${times.join(" | ")} | ${growth.toFixed(0)} MB |`);
    results.push({ elapsed, growth });
    rmSync(home, { recursive: true });
  }
  console.log(
    `| For comparison, the filter's search of 100 MB | ${msToSearch(100).toFixed(0)} ms | | |`,
  );
  target("seconds to clean 100 MB", (results[2]?.elapsed ?? NaN) / 1000, { atMost: 2 });
  const gained = results.slice(0, 4).reduce((sum, { growth }) => sum + growth, 0);
  target("megabytes of memory gained while lines are short", gained, { atMost: 100 });
}

/** By the end of a session, its masker has searched many requests. */
function usedMasker(): RequestMasker {
  const masker = new RequestMasker();
  masker.learn(VALUES.map((value, at) => ({ name: `KEY_${at}`, secret: new Secret(value) })));
  masker.hitsIn(Buffer.from(sourceCode()));
  return masker;
}

function msToSearch(megabytes: number): number {
  const masker = usedMasker();
  const text = Buffer.from(sourceCode());
  const start = performance.now();
  for (let searched = 0; searched < megabytes * MEGABYTE; searched += text.length)
    masker.hitsIn(text);
  return performance.now() - start;
}

/** What agents mostly read. A package's, since warden's own is unusually full of the names of secrets. */
function sourceCode(): string {
  const folder = "node_modules/eslint/lib/linter";
  const files = readdirSync(folder).filter((name) => name.endsWith(".js"));
  return files.map((name) => readFileSync(join(folder, name), "utf8")).join("\n");
}

function writeTranscript(file: string, { megabytes, output, every }: Shape): void {
  const once = sourceCode();
  const code = once.repeat(Math.ceil(output / once.length) + 1);
  for (let written = 0, count = 1; written < megabytes * MEGABYTE; count++) {
    const from = (count * output) % once.length;
    const value =
      count % every === 0 ? `\nKEY=${VALUES[(count / every) % VALUES.length] ?? ""}\n` : "";
    const content = code.slice(from, from + output) + value;
    const message = {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: `call_${count}`, content }],
    };
    const record = {
      parentUuid: randomUUID(),
      type: "user",
      message,
      uuid: randomUUID(),
      timestamp: new Date(),
    };
    const line = `${JSON.stringify(record)}\n`;
    appendFileSync(file, line);
    written += line.length;
  }
}
