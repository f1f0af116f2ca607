import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomBytes, randomInt, randomUUID } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { compare, type Job, target } from "../measure.js";
import type { Project, Workbench } from "../workbench.js";

const MEGABYTE = 1024 * 1024;
const RUNS = Number(process.env.BENCH_RUNS ?? 5);
const VALUES = Array.from({ length: 100 }, () => `demo_${randomBytes(27).toString("base64url")}`);
const WORDS = "request user cache query failed retry order session worker timeout".split(" ");

const pick = (items: readonly string[]): string => items[randomInt(items.length)] ?? "";
const phrase = (length: number): string => Array.from({ length }, () => pick(WORDS)).join(" ");
const time = (): string => new Date(1.8e12 + randomInt(1e9)).toISOString();

/** Each makes one line, anew on every run. */
const INPUTS = {
  log: () =>
    `${time()} ${pick(["INFO", "WARN", "DEBUG"])} [${pick(WORDS)}-${randomInt(99)}] ${phrase(6)} id=${randomUUID()} took=${randomInt(5000)}ms`,
  JSONL: () =>
    JSON.stringify({
      time: time(),
      id: randomUUID(),
      text: `${phrase(8)}\n    "${phrase(3)}"\n${phrase(9)}`,
    }),
  base64: () => randomBytes(57).toString("base64"),
};
const nearMatch = (): string =>
  Array.from({ length: 8 }, () => `${VALUES[0]?.slice(0, 11) ?? ""}!`).join("");

export async function run(workbench: Workbench): Promise<void> {
  const { folder, env } = workbench;
  const [one, hundred] = [1, 100].map((count) =>
    projectWith(workbench, VALUES.slice(0, count)),
  ) as [Project, Project];
  const [file, pipe, dotenv, patterns] = ["input", "pipe.cjs", "one.env", "patterns"].map((name) =>
    join(folder, name),
  ) as [string, string, string, string];
  writeFileSync(
    pipe,
    'require("child_process").spawn("cat", [process.argv[2]]).stdout.pipe(process.stdout);',
  );
  writeFileSync(dotenv, `V0=${VALUES[0] ?? ""}\n`);
  writeFileSync(patterns, VALUES.join("\n"));
  const exec = ["access", "all", "--exec", "--", "cat", file];
  const dotenvx = "run -q --redact --no-armor --no-native --no-1password --no-bitwarden -f".split(
    " ",
  );
  const plain = drained({ name: "plain Node pipe", command: ["node", pipe, file], env });

  for (const [name, line] of Object.entries({ ...INPUTS, "source code": sourceFiles() })) {
    writeInput(file, line, 128);
    const [floor = NaN, single = NaN, many = NaN, peer = NaN, scan = NaN] = compare(
      `128 MB of ${name}`,
      [
        plain,
        drained(one.agent("warden --exec, 1 secret", exec)),
        drained(hundred.agent("warden --exec, 100 secrets", exec)),
        drained({
          name: "dotenvx, 1 secret",
          command: [workbench.peer("dotenvx"), ...dotenvx, dotenv, "--", "cat", file],
          env,
        }),
        hundred.agent("warden scan, 100 values", ["scan", file]),
        {
          name: "grep -Ff, 100 values as written",
          command: ["grep", "-Ff", patterns, file],
          env,
          status: 1,
        },
      ],
      RUNS,
    );
    target("dotenvx over warden", peer / single, { atLeast: 1.5 });
    target("warden over the plain pipe", single / floor, { atMost: 2 });
    target("100 secrets over one", many / single, { atMost: 1.5 });
    target("scan over the plain pipe", scan / floor, { atMost: 2 });
  }

  if (process.platform === "linux")
    for (const copies of [1, 10])
      target(`peak MB for ${128 * copies} MB`, peakMemory(hundred, workbench, file, copies), {
        atMost: 120,
      });

  const [small = NaN, large = NaN] = compare(
    "Nothing but near-matches",
    [4, 40].map((size) => {
      writeInput(`${file}-${size}`, nearMatch, size);
      return drained(one.agent(`${size} MB`, [...exec.slice(0, -1), `${file}-${size}`]));
    }),
    RUNS,
  );
  target("ten times the near-matches over once", large / small, { atMost: 10 });
  target("ms for each MB of near-matches", large / 40, { atMost: 10 });
  const key = generateKeyPairSync("rsa", { modulusLength: 5120 }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  target("ms to prepare a token, cold", await coldPreparation(workbench, VALUES[0] ?? ""), {
    atMost: 4,
  });
  target("ms to prepare a 4 KB key, cold", await coldPreparation(workbench, key.toString()), {
    atMost: 20,
  });
  if (process.platform !== "linux") return;
  for (const processes of [0, 1000])
    target(
      `ms to follow a pipeline among ${processes} more processes`,
      await coldLook(workbench, processes),
      { atMost: 2 },
    );
}

/** The median over fresh processes, with no code cache. The others are children of the same shell, which is the worst case. */
async function coldLook({ folder, env }: Workbench, processes: number): Promise<number> {
  const bundle = join(folder, "reader.cjs");
  await build({
    input: "src/child/reader.ts",
    platform: "node",
    output: { file: bundle, format: "cjs" },
  });
  const look = `const { findReader } = require(${JSON.stringify(bundle)}), start = performance.now();
    findReader(1000); performance.now() - start`;
  const script = `for _ in $(seq $1); do sleep 60 > /dev/null & done
    for _ in $(seq 11); do node -p "$0" | tail -1; done; kill $(jobs -p) 2> /dev/null; true`;
  const times = execFileSync("bash", ["-c", script, look, String(processes)], {
    env,
    encoding: "utf8",
  });
  return (
    times
      .trim()
      .split("\n")
      .map(Number)
      .sort((a, b) => a - b)[5] ?? NaN
  );
}

function projectWith(workbench: Workbench, values: readonly string[]): Project {
  const project = workbench.project({ lanes: [] });
  const dotenv = values.map((value, at) => `V${at}=${value}\n`).join("");
  writeFileSync(join(project.cwd, ".env"), dotenv);
  project.run(["import", ".env", "--id", "all", "--remove"]);
  return project;
}

/** Gives one file of the installed packages at a time, round and round. */
function sourceFiles(): () => string {
  const files = readdirSync("node_modules", { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && /\.[jt]s$/.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name));
  let next = 0;
  return () => readFileSync(files[next++ % files.length] ?? "", "utf8");
}

function writeInput(file: string, line: () => string, megabytes: number): void {
  writeFileSync(file, "");
  for (let left = megabytes * MEGABYTE; left > 0;) {
    let text = "";
    while (text.length < MEGABYTE) text += `${line()}\n`;
    const bytes = Buffer.from(text).subarray(0, left);
    appendFileSync(file, bytes);
    left -= bytes.length;
  }
}

/** The job with its output going down a real pipe to a reader that keeps up. */
function drained(job: Job): Job {
  const command = typeof job.command === "function" ? job.command(0) : job.command;
  return {
    ...job,
    command: ["bash", "--norc", "-o", "pipefail", "-c", '"$@" | cat >/dev/null', "-", ...command],
  };
}

function peakMemory(
  { cwd, env }: Project,
  workbench: Workbench,
  file: string,
  copies: number,
): number {
  const child = 'cat "$@"; grep VmHWM /proc/$PPID/status >peak';
  const command = [
    workbench.warden,
    "access",
    "all",
    "--exec",
    "--",
    "sh",
    "-c",
    child,
    "-",
    ...Array<string>(copies).fill(file),
  ];
  execFileSync("sh", ["-c", '"$@" | cat >/dev/null', "-", ...command], { cwd, env });
  return Number(/\d+/.exec(readFileSync(join(cwd, "peak"), "utf8"))?.[0]) / 1024;
}

/** The median over fresh processes, with no code cache. */
async function coldPreparation({ folder, env }: Workbench, value: string): Promise<number> {
  const bundle = join(folder, "masker.cjs");
  await build({
    input: "src/mask/masker.ts",
    platform: "node",
    output: { file: bundle, format: "cjs" },
  });
  const script = `const { finderFor } = require(${JSON.stringify(bundle)}), start = performance.now();
    finderFor([{ name: "KEY", secret: { reveal: () => process.env.KEY } }]);
    performance.now() - start`;
  const measure = (): number =>
    Number(execFileSync("node", ["-p", script], { env: { ...env, KEY: value } }));
  return Array.from({ length: 11 }, measure).sort((a, b) => a - b)[5] ?? NaN;
}
