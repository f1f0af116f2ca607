// Every command, on each store, at two sizes of catalog, in and out of a session, beside an empty Node script.
import { randomBytes } from "node:crypto";
import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { measure, type Job, target } from "../measure.js";
import { withServer } from "../server.js";
import { startSession } from "../session.js";
import type { Project, Workbench } from "../workbench.js";

const SIZES = [10, 1000];
const MUST_BE_INSTANT = ["a refusal", "--help", "list"];
/** Most of these work on a second catalog, which a session refuses. The session suite times its hook. */
const OUTSIDE_ONLY = ["init", "import", "catalog add", "catalog discover", "policy apply", "hook"];
const QUEUED_FOR_AGENTS = ["put", "set", "delete", "rollback"];
const why = ["--message", "for the benchmark"];
const madeUp = (): string => `demo_${randomBytes(20).toString("hex")}`;

export function run(workbench: Workbench): Promise<void> {
  return withServer(async (server) => {
    const columns = new Map<string, Map<string, number>>();
    for (const store of ["local", "openbao"]) {
      for (const size of SIZES) {
        const mount = store === "local" ? "secret" : await server.mountKv();
        const lanes = Array.from({ length: size }, (_, at) => ({
          id: `lane-${at}`,
          title: `Key ${at} of the ${madeUp().slice(5, 11)} service`,
          owner: "team",
          mount,
          path: `service-${at}/key`,
          env: { KEY: "key" },
        }));
        const project = workbench.project(
          { name: `size-${size}`, store, lanes },
          store === "local" ? {} : server.env(),
        );
        const jobs = [workbench.emptyScript, ...jobsFor(project, mount, store === "openbao")];
        const title = `${store === "local" ? "Local" : "Server"}, ${size} lanes`;
        columns.set(title, timesOf(jobs));
        const session = await startSession(workbench, project);
        const inside = jobs.filter(({ name }) => !OUTSIDE_ONLY.includes(name));
        for (const job of inside)
          Object.assign(
            job,
            { env: session.env },
            QUEUED_FOR_AGENTS.includes(job.name) && { status: 10 },
          );
        columns.set(`${title}, in a session`, timesOf(inside));
        await session.end();
      }
    }
    const all = [...columns.values()];
    console.log(
      `\n| Median in ms | ${[...columns.keys()].join(" | ")} |\n| --- |${" --: |".repeat(all.length)}`,
    );
    for (const name of all.at(-2)?.keys() ?? [])
      console.log(
        `| ${name} | ${all.map((times) => times.get(name)?.toFixed(0) ?? "").join(" | ")} |`,
      );
    const usual = [...columns].filter(([title]) => title.endsWith(` ${SIZES[0] ?? 0} lanes`));
    for (const [title, times] of usual) {
      for (const name of MUST_BE_INSTANT) {
        target(
          `${name} against an empty script (${title})`,
          (times.get(name) ?? NaN) / (times.get(workbench.emptyScript.name) ?? NaN),
          { atMost: 1.5 },
        );
      }
    }
  });
}

function timesOf(jobs: readonly Job[]): Map<string, number> {
  const times = measure(jobs, 5);
  return new Map(jobs.map(({ name }, at) => [name, times[at] ?? NaN]));
}

function jobsFor(project: Project, mount: string, onServer: boolean): Job[] {
  const file = (name: string): string => join(project.cwd, name);
  const put = (lane: string): string => project.run(["put", lane, ...why], madeUp());
  for (const lane of ["lane-0", "lane-1", "lane-2", "lane-2"]) put(lane);
  if (onServer) project.run(["policy", "apply"]);
  copyFileSync(file("catalog.yaml"), file("original.yaml"));
  writeFileSync(
    file("session.jsonl"),
    '{"role":"tool","text":"all 120 tests passed"}\n'.repeat(20_000),
  );
  const agent = (args: string, extra: Partial<Job> = {}, name = args.replace(" lane-0", "")): Job =>
    project.agent(name, args.split(" "), extra);
  const person = (
    name: string,
    args: Parameters<Project["person"]>[1],
    extra: Partial<Job> = {},
  ): Job => project.person(name, args, extra);
  /** Commands that edit the catalog get a copy, with its cache warm. */
  const onCopy = {
    env: { WARDEN_CATALOG: file("copy.yaml") },
    prepare: (run: number): void => {
      copyFileSync(file("original.yaml"), file("copy.yaml"));
      writeFileSync(file(`app${run}.env`), `APP_${run}_TOKEN=${madeUp()}\nPORT=3000\n`);
      project.run(["list", "--catalog", "copy.yaml"]);
    },
  };
  const unwrap = agent("unwrap --fingerprint", {}, "unwrap");
  unwrap.prepare = () => (unwrap.input = project.run(["access", "lane-0", "--wrap"]));
  const event = JSON.stringify({
    hook_event_name: "PreToolUse",
    cwd: project.cwd,
    tool_name: "Bash",
    tool_input: { command: "npm test" },
  });
  return [
    agent("access lane-0", { status: 7 }, "a refusal"),
    ...["--help", "list", "show lane-0", "find key service", "completion bash"].map((args) =>
      agent(args),
    ),
    agent("run lane-0 -- true", {}, "run"),
    ...["--exec true", "--out key --force", "--wrap", "--fingerprint"].map((mode) =>
      agent(`access lane-0 ${mode}`),
    ),
    unwrap,
    agent("fingerprint", { input: madeUp() }),
    person("check", ["check", "lane-0"]),
    agent("taint lane-0"),
    agent("taint", {}, "taint, every lane"),
    agent("scan session.jsonl", {}, "scan, 1 MB"),
    person("put", ["put", "lane-1", "--generate", ...why]),
    person("set", ["set", "KEY", "--lane", "lane-1", "--generate", ...why]),
    agent("history lane-0"),
    person("delete", ["delete", "lane-2", ...why]),
    person("rollback", ["rollback", "lane-2", ...why]),
    person("undo", ["undo", "--agent", "bench", "--since", "1h"]),
    person("review list", ["review", "list"]),
    person("audit", ["audit"]),
    person("audit --digest", ["audit", "--digest"]),
    person("init", ["init", "--catalog", "new.yaml"], {
      prepare: () => rmSync(file("new.yaml"), { force: true }),
    }),
    person("import", (run) => ["import", `app${run}.env`], onCopy),
    person(
      "catalog add",
      [
        "catalog",
        "add",
        "--id",
        "mail",
        "--title",
        "Password of the mail relay",
        "--path",
        "mail",
        "--env",
        "SMTP=password",
      ],
      onCopy,
    ),
    person("catalog discover", ["catalog", "discover", mount], onCopy),
    person("catalog lint", ["catalog", "lint"]),
    person("policy render", ["policy", "render"]),
    ...(onServer
      ? ["apply", "verify"].map((step) => person(`policy ${step}`, ["policy", step]))
      : []),
    person("setup", ["setup", "--harness", "claude"]),
    agent("hook claude", { input: event }, "hook"),
  ];
}
