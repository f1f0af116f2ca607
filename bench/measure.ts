import { spawnSync } from "node:child_process";

export interface Job {
  name: string;
  /** Program and arguments. A function gets the number of the run, for jobs that cannot repeat themselves. */
  command: string[] | ((run: number) => string[]);
  env: Record<string, string>;
  cwd?: string;
  input?: string;
  /** The exit status that proves the job did its work. */
  status?: number;
  /** Runs before each run, untimed. */
  prepare?: (run: number) => void;
}

const WARM_UP_RUNS = 2;

function timeOnce(job: Job, run: number): number {
  const [program = "", ...args] =
    typeof job.command === "function" ? job.command(run) : job.command;
  job.prepare?.(run);
  const start = performance.now();
  const result = spawnSync(program, args, {
    env: job.env,
    cwd: job.cwd,
    input: job.input ?? "",
    maxBuffer: 2 ** 28,
  });
  const elapsed = performance.now() - start;
  if (result.status !== (job.status ?? 0)) {
    throw new Error(
      `${job.name} ended with ${String(result.status ?? result.error)}: ${String(result.stdout).slice(-2000)}${String(result.stderr)}`,
    );
  }
  return elapsed;
}

/** The median milliseconds of each whole process. Jobs take turns, so that load on the machine falls on all alike. */
export function measure(jobs: readonly Job[], runs: number): number[] {
  const samples = jobs.map((): number[] => []);
  for (let run = 0; run < WARM_UP_RUNS + runs; run++) {
    jobs.forEach((job, at) => samples[at]?.push(timeOnce(job, run)));
  }
  return samples.map((times) => times.slice(WARM_UP_RUNS).sort((a, b) => a - b)[runs >> 1] ?? NaN);
}

/** Measures, and prints each median with its ratio to the first. */
export function compare(title: string, jobs: readonly Job[], runs = 21): number[] {
  const medians = measure(jobs, runs);
  console.log(`\n| ${title} | Median | Ratio |\n| --- | --: | --: |`);
  medians.forEach((median, at) => {
    console.log(
      `| ${jobs[at]?.name ?? ""} | ${median.toFixed(0)} ms | ${(median / (medians[0] ?? NaN)).toFixed(2)} |`,
    );
  });
  return medians;
}

/** Says whether a measured figure meets its target. */
export function target(
  claim: string,
  measured: number,
  limit: { atMost: number } | { atLeast: number },
): void {
  const [met, bound] =
    "atMost" in limit
      ? [measured <= limit.atMost, `at most ${limit.atMost}`]
      : [measured >= limit.atLeast, `at least ${limit.atLeast}`];
  console.log(`${met ? "met" : "MISSED"}: ${claim} is ${measured.toFixed(2)} (target: ${bound})`);
}
