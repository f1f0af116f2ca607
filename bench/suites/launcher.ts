// What a launcher of `setup --always` adds to a harness.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { compare, type Job, target } from "../measure.js";
import { standInHarness } from "../session.js";
import type { Workbench } from "../workbench.js";

const RUNS = 21;

export function run(workbench: Workbench): void {
  const project = workbench.project({ lanes: [] });
  project.run(["setup", "--always"]);
  // Only bash can tell the time without starting a process.
  const harness = standInHarness(project, "exec bash -c 'echo $EPOCHREALTIME'");
  const launcher = join(project.env.HOME ?? "", ".local/share/warden-launchers/bin/claude");
  const env = { ...project.env, PATH: `${project.cwd}:${project.env.PATH ?? ""}` };
  const job = (name: string, ...command: string[]): Job => ({
    name,
    command,
    env,
    cwd: project.cwd,
  });
  const alone = job("by itself", harness);
  const version = job("`--version`, by the launcher", launcher, "--version");
  const typed = project.person("in `warden session`", ["session", "--", harness]);
  const launched = job("in a session, by the launcher", launcher);
  const jobs = [alone, version, typed, launched];
  compare("A harness that ends at once", jobs);

  const samples = jobs.map((): Sample[] => []);
  for (let run = 0; run < RUNS; run++) jobs.forEach((each, at) => samples[at]?.push(sample(each)));
  const starts = samples.map((all) => median(all.map(({ start }) => start)));
  console.log("\n| Job | Until the harness starts | CPU, to the end |\n| --- | --: | --: |");
  jobs.forEach(({ name }, at) => {
    const cpu = median(samples[at]?.map((each) => each.cpu) ?? []);
    console.log(`| ${name} | ${starts[at]?.toFixed(0) ?? ""} ms | ${cpu.toFixed(0)} ms |`);
  });
  const [floor = NaN, toVersion = NaN, , toSession = NaN] = starts;
  target("ms added to --version", toVersion - floor, { atMost: 30 });
  target("ms added to the start", toSession - floor, { atMost: 100 });
}

interface Sample {
  start: number;
  cpu: number;
}

const median = (times: number[]): number => times.sort((a, b) => a - b)[times.length >> 1] ?? NaN;

function sample({ command, env, cwd }: Job): Sample {
  const words = typeof command === "function" ? command(0) : command;
  const script = `TIMEFORMAT='%3U %3S'; echo $EPOCHREALTIME; { time "$@" 2>/dev/null; } 2>&1`;
  const printed = execFileSync("bash", ["-c", script, "bash", ...words], { env, cwd });
  const [before = NaN, started = NaN, user = NaN, system = NaN] = String(printed)
    .split(/\s/)
    .map(Number);
  return { start: 1000 * (started - before), cpu: 1000 * (user + system) };
}
