// curl through warden's proxy and varlock's, to a host on port 443 of a network that has only loopback.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { runConfined } from "../../test/end-to-end/clients/confine.js";
import { issueCertificate } from "../../test/proxy/hosts.js";
import { install } from "../../test/support/tools.js";
import { compare, type Job, target } from "../measure.js";
import type { Workbench } from "../workbench.js";

const HOST = "api.example.test";
const CURL = 'curl -fsS -H "Authorization: Bearer $API_KEY"';
const REQUESTS = 4000;
const ROUNDS = 3;
const SELF = fileURLToPath(import.meta.url);

interface Setting {
  cwd: string;
  env: Record<string, string>;
  warden: string;
  varlock: string;
  value: string;
  /** The folder of a Node that varlock supports. */
  newerNode: string;
}

export function run(workbench: Workbench): void {
  const value = `sk_test_${randomBytes(30).toString("base64").replace(/\W/g, "")}`;
  const lanes = [{ id: "api", path: "api", env: { API_KEY: "key" }, hosts: [HOST] }];
  const project = workbench.project({ lanes });
  project.run(["put", "api", "--message", "for the benchmark"], value);
  writeFileSync(
    join(project.cwd, ".env.schema"),
    `# @sensitive\n# @proxy(domain="${HOST}")\nAPI_KEY=${value}\n`,
  );
  const { cwd, env } = project;
  const node =
    parseInt(process.versions.node) >= 22 ? process.execPath : install("node", "nodejs=22");
  if (!node)
    throw new Error("varlock's proxy needs Node 22: run this with it, or install micromamba");
  const programs = {
    warden: workbench.warden,
    varlock: workbench.peer("varlock"),
    newerNode: dirname(node),
  };
  const setting: Setting = { cwd, env, value, ...programs };
  if (runConfined(["tsx", SELF, JSON.stringify(setting)]) !== 0)
    throw new Error("the proxy suite failed");
}

async function runInside(setting: Setting): Promise<void> {
  const certificate = issueCertificate();
  const script = join(dirname(SELF), "../proxy-host.ts");
  const host = spawn(process.execPath, [
    ...process.execArgv,
    script,
    certificate.folder,
    setting.value,
  ]);
  try {
    await once(host.stdout, "data");
    measureAll(setting, certificate.root);
  } finally {
    host.kill();
    certificate.remove();
  }
}

function measureAll(
  { cwd, warden, varlock, value, newerNode, ...setting }: Setting,
  root: string,
): void {
  const env: Job["env"] = { ...setting.env, NODE_EXTRA_CA_CERTS: root };
  const jobsFor = (script: string): (Job & { command: string[] })[] => [
    {
      name: "direct",
      command: ["sh", "-c", script],
      cwd,
      env: { ...env, API_KEY: value, CURL_CA_BUNDLE: root },
    },
    {
      name: "warden",
      command: [warden, "access", "api", "--exec", "--", "sh", "-c", script],
      cwd,
      env,
    },
    { name: "varlock", command: [varlock, "proxy", "run", "--", "sh", "-c", script], cwd, env },
  ];
  /** The script's own last line, which leaves the proxy's start out. */
  const figureOf = ({
    command: [program = "", ...args],
    env: own,
  }: Job & { command: string[] }): number =>
    Number(
      /(\d+)\D*$/.exec(
        execFileSync(program, args, { cwd, env: own, encoding: "utf8", stdio: "pipe" }),
      )?.[1],
    );
  const inside = (title: string, command: string, show: (ms: number) => string): number[] => {
    const jobs = jobsFor(
      `set -e; start=$(date +%s%N); ${command} > /dev/null; echo $(($(date +%s%N) - start))`,
    );
    const rounds = Array.from({ length: ROUNDS }, () => jobs.map(figureOf));
    const medians = jobs.map(
      (_, at) =>
        (rounds.map((round) => round[at] ?? NaN).sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN) / 1e6,
    );
    console.log(`\n| ${title} | Median |\n| --- | --: |`);
    jobs.forEach(({ name }, at) => console.log(`| ${name} | ${show(medians[at] ?? NaN)} |`));
    return medians;
  };
  const speedUp = ([, ours = NaN, theirs = NaN]: number[]): number => theirs / ours;

  const call = compare("A whole curl call", jobsFor(`${CURL} https://${HOST}/v1/charges`), 15);
  target("varlock's call against warden's", speedUp(call), { atLeast: 2 });

  // Under load, varlock is several times slower on Node 20, which it does not support.
  env.PATH = `${newerNode}:${env.PATH ?? ""}`;
  console.log(
    `\nBoth on Node ${execFileSync("node", ["-p", "process.version"], { env }).toString().trim()} from here on`,
  );

  // varlock has no HTTP/2, and all three have to do the same work.
  const rate = (ms: number): string => `${((REQUESTS * 1000) / ms).toFixed(0)} a second`;
  for (const connections of [1, 8]) {
    const parallel =
      connections > 1
        ? `--no-progress-meter -Z --parallel-immediate --parallel-max ${connections}`
        : "";
    const command = `${CURL} --http1.1 ${parallel} "https://${HOST}/v1/charges/[1-${REQUESTS}]"`;
    const times = inside(`Requests, ${connections} at a time`, command, rate);
    target(`warden's rate against varlock's, ${connections} at a time`, speedUp(times), {
      atLeast: 5,
    });
  }

  const download = (mebibytes: number): string =>
    `${CURL} --http1.1 https://${HOST}/download/${mebibytes}`;
  const whole = compare(
    "A whole call that downloads 128 MB",
    jobsFor(`${download(128)} > /dev/null`),
    7,
  );
  target("varlock's call against warden's, which masks it", speedUp(whole), { atLeast: 1 });
  const alone = inside("The download alone", download(128), (ms) => `${ms.toFixed(0)} ms`);
  target("varlock's download against warden's", speedUp(alone), { atLeast: 1 });

  const [small = NaN, large = NaN] = [128, 1280].map((mebibytes) => {
    const [, job] = jobsFor(`${download(mebibytes)} > /dev/null; grep VmHWM /proc/$PPID/status`);
    return job ? figureOf(job) / 1024 : NaN;
  });
  console.log(
    `\nwarden's peak memory: ${small.toFixed(0)} MB for 128 MB, and ${large.toFixed(0)} MB for 1,280 MB`,
  );
  target("its memory at ten times the size", large / small, { atMost: 1.25 });
}

if (process.argv[1] === SELF) await runInside(JSON.parse(process.argv[2] ?? "") as Setting);
