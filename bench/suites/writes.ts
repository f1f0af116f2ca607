import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { auditFolder } from "../../src/audit/log.js";
import { Secret } from "../../src/model/secret.js";
import { makeFolder } from "../../src/os/files.js";
import { findFolders } from "../../src/os/folders.js";
import { LocalStore } from "../../src/stores/local/store.js";
import { compare, type Job, target } from "../measure.js";
import { withServer } from "../server.js";
import type { Workbench } from "../workbench.js";

const lanes = [{ id: "api", path: "app/0", env: { TOKEN: "token" } }];
const VALUE = "demo-7Qx2Lm9Vt4Rk8Z";
const PUT = ["put", "api", "--message", "measured by the benchmark"];

export async function run(workbench: Workbench): Promise<void> {
  await put(workbench);
  await localRead(workbench);
  digest(workbench);
}

function put(workbench: Workbench): Promise<void> {
  return withServer((server) => {
    const project = workbench.project({ store: "openbao", lanes }, server.env());
    project.run(PUT, VALUE);
    const [patch = NaN, ours = NaN] = compare("Writing one field", [
      {
        name: "`kv patch`",
        command: [server.program, "kv", "patch", "secret/app/0", "token=-"],
        env: project.env,
        input: VALUE,
      },
      project.person("`warden put`", PUT, { input: VALUE }),
      project.agent("`warden put`, queued for review", PUT, { input: VALUE, status: 10 }),
      workbench.project({ lanes }).person("`warden put`, local store", PUT, { input: VALUE }),
    ]);
    target("put against kv patch", ours / patch, { atMost: 1 });
  });
}

async function localRead(workbench: Workbench): Promise<void> {
  const jobs: Job[] = [];
  for (const size of [10, 10_000]) {
    const project = workbench.project({ lanes });
    const store = new LocalStore(findFolders(project.env));
    const fields = new Map([["token", new Secret(VALUE)]]);
    for (let at = 0; at < size; at++)
      await store.write({ engine: "kv2", mount: "secret", path: `app/${at}` }, fields, { cas: 0 });
    jobs.push(
      project.agent(`${size.toLocaleString("en")} secrets`, ["access", "api", "--fingerprint"]),
    );
  }
  const [few = NaN, many = NaN] = compare("A read from the local store", jobs);
  target("a read among 10,000 against one among 10", many / few, { atMost: 1.2 });
}

function digest(workbench: Workbench): void {
  const probe = join(workbench.folder, "peak.cjs");
  writeFileSync(
    probe,
    'process.on("exit", () => require("fs").writeFileSync("peak", String(process.resourceUsage().maxRSS)));',
  );
  const jobs = [100_000, 1_000_000].map((size) => {
    const project = workbench.project({ lanes });
    writeEvents(auditFolder(findFolders(project.env)), size);
    return project.person(`${size.toLocaleString("en")} events`, ["audit", "--digest"], {
      env: { NODE_OPTIONS: `--require ${probe}` },
    });
  });
  compare("A digest", jobs, 3);
  const [fewer = NaN, more = NaN] = jobs.map(
    ({ cwd = "" }) => Number(readFileSync(join(cwd, "peak"), "utf8")) / 1024,
  );
  console.log(`Peak memory: ${fewer.toFixed(0)} MB and ${more.toFixed(0)} MB`);
  target("the memory for ten times the events", more / fewer, { atMost: 1.2 });
}

/** Every tenth is a refusal, and no two of those are alike: the most that a digest has to keep. */
function writeEvents(folder: string, size: number): void {
  makeFolder(folder);
  const time = new Date().toISOString();
  for (let start = 0; start < size; start += 10_000) {
    const lines = Array.from({ length: 10_000 }, (_, at) => {
      const [event, outcome] = at % 10 === 0 ? ["refusal", "refused"] : ["delivery", "ok"];
      const record = {
        v: 1,
        time,
        caller: `agent-${start + at}`,
        agent: true,
        event,
        mode: "exec",
        outcome,
        lane: "api",
      };
      return `${JSON.stringify(record)}\n`;
    });
    appendFileSync(join(folder, `${time.slice(0, 10)}.jsonl`), lines.join(""));
  }
}
