// Starting an app from its dotenv lanes, and importing a monorepo.
import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compare, type Job, target } from "../measure.js";
import type { Project, Workbench } from "../workbench.js";

const LAYERS = [".env", ".env.local", ".env.development"];

/** Half of the variables are secrets, and half are settings. */
function writeFiles({ cwd }: Project, files: readonly string[], variables: number): void {
  for (const file of files) {
    const lines = Array.from({ length: variables }, (_, at) =>
      at % 2
        ? `SERVICE_${at}_PORT=${3000 + at}\n`
        : `SERVICE_${at}_KEY=${randomBytes(20).toString("base64url")}\n`,
    );
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), lines.join(""));
  }
}

export function run(workbench: Workbench): void {
  const [one, three, plain] = [1, 3, 3].map((count) => {
    const project = workbench.project({ lanes: [] });
    writeFiles(project, LAYERS.slice(0, count), 20);
    return project;
  }) as [Project, Project, Project];
  for (const project of [one, three]) project.run(["import", "--remove"]);
  const quiet = ["-q", "--redact", "--no-armor", "--no-native", "--no-1password", "--no-bitwarden"];
  const files = LAYERS.toReversed().flatMap((file) => ["-f", file]);
  const [access = NaN, single = NaN, layered = NaN] = compare(
    "Files of 20 variables into `true`",
    [
      one.agent("`access --exec`", ["access", "env", "--exec", "--", "true"]),
      one.agent("`run`", ["run", "--", "true"]),
      three.agent("`run`, with three layers", ["run", "--", "true"]),
      {
        ...plain,
        name: "`dotenvx run --redact`, with three files",
        command: [workbench.peer("dotenvx"), "run", ...quiet, ...files, "--", "true"],
      },
    ],
    41,
  );
  target("`run` against `access --exec`", single / access, { atMost: 1 });
  target("`run` with three layers against `access --exec`", layered / access, { atMost: 1.15 });

  chooseMode(workbench, three);

  const importing = (apps: number): Job => {
    const project = workbench.project({ lanes: [] });
    const names = Array.from({ length: apps }, (_, at) =>
      [".env", ".env.production"].map((name) => `apps/app${at}/${name}`),
    );
    const prepare = (round: number): void => {
      writeFileSync(
        join(project.cwd, "catalog.yaml"),
        `version: 1\nstore: local\nproject: p${round}\nlanes: []\n`,
      );
      writeFiles(project, names.flat(), 100);
    };
    return project.person(`${2 * apps} files`, ["import", "--remove"], { prepare });
  };
  const [usual = NaN] = compare(
    "`import --remove`, with 100 variables in each file",
    [importing(10), importing(100)],
    5,
  );
  target("ms to import 20 files", usual, { atMost: 1000 });
}

/** The stand-ins start at once, so what differs is warden's own work. */
function chooseMode(workbench: Workbench, plain: Project): void {
  const project = workbench.project({ lanes: [] });
  writeFiles(project, [".env", ".env.test", ".env.production"], 20);
  project.run(["import", "--remove"]);
  const scripts = {
    pretest: "tsc",
    test: "npm run unit",
    unit: "vitest run",
    quoted: 'jest "src/**" | tee log',
  };
  writeFileSync(join(project.cwd, "package.json"), JSON.stringify({ scripts }));
  symlinkSync("/usr/bin/true", join(project.cwd, "npm"));
  const [named = NaN, followed = NaN, quoted = NaN, running = NaN, printing = NaN] = compare(
    "Choosing the mode, and `env`",
    [
      project.agent("`run --env test -- npm test`", [
        "run",
        "--env",
        "test",
        "--",
        "./npm",
        "test",
      ]),
      project.agent("`run -- npm test`, through three scripts", ["run", "--", "./npm", "test"]),
      project.agent("the same, with quotes and a pipe", ["run", "--", "./npm", "run", "quoted"]),
      plain.person("`run`, with three layers", ["run", "--", "true"]),
      plain.person("`env`, with three layers", ["env"]),
    ],
    101,
  );
  target("ms to choose the mode", Math.max(followed, quoted) - named, { atMost: 2 });
  target("`env` against `run`", printing / running, { atMost: 1 });
}
