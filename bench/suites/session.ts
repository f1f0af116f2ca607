// What a session adds to a harness: its start, each model request, each tool call, and memory.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { startDevServer } from "../../test/support/dev-server.js";
import { findServerProgram, onPath } from "../../test/support/tools.js";
import { appendRecord } from "../../src/audit/log.js";
import { findFolders } from "../../src/os/folders.js";
import { mapConcurrently } from "../../src/os/concurrently.js";
import { compare, target } from "../measure.js";
import {
  answerAsProvider,
  EDIT,
  median,
  post,
  timeRequests,
  TURN_BYTES,
  turns,
  VALUES,
} from "../model-requests.js";
import { standInHarness, startSession } from "../session.js";
import type { Project, Workbench } from "../workbench.js";

export async function run(workbench: Workbench): Promise<void> {
  const project = workbench.project({ lanes: [] });
  writeFileSync(join(project.cwd, ".env"), VALUES.map((value, at) => `V${at}=${value}\n`).join(""));
  project.run(["import", ".env", "--remove"]);
  const harness = standInHarness(project, "exit 0");
  const [alone = NaN, wrapped = NaN] = compare("A harness that ends at once", [
    { name: "by itself", command: [harness], env: project.env },
    project.person("in a session, with 100 values", ["session", "--", harness], {
      env: { ANTHROPIC_BASE_URL: "https://model.test" },
    }),
  ]);
  target("ms added to the start and the end", wrapped - alone, { atMost: 100 });
  if (onPath("bwrap"))
    compare("Isolation", [
      project.person("a plain session", ["session", "--", harness]),
      project.person("an isolated one", ["session", "--isolate", "--", harness]),
    ]);

  const provider = createServer(answerAsProvider);
  await once(provider.listen(0, "127.0.0.1"), "listening");
  const direct = `http://127.0.0.1:${(provider.address() as AddressInfo).port}`;
  const session = await startSession(workbench, project, { ANTHROPIC_BASE_URL: direct });
  const filtered = session.env.ANTHROPIC_BASE_URL ?? "";
  const nextTurn = turns();

  await timeRequests(
    (path, body) => post(filtered + path, body),
    (path, body) => post(direct + path, body),
  );

  const half = Array.from({ length: 2 ** 19 / TURN_BYTES }, nextTurn)
    .join("\n")
    .replaceAll("\\n", "\n");
  writeFileSync(
    join(project.cwd, EDIT.file_path),
    `${half}\napi.key("${VALUES[0] ?? ""}")\n${half}`,
  );
  const holds = [];
  for (let run = 0; run < 31; run++) {
    const { ms, last } = await post(`${filtered}/edit`, Buffer.from("{}"));
    if (!last.includes(VALUES[0] ?? "")) throw new Error("the edit was not restored");
    holds.push(ms - (await post(filtered, Buffer.from("{}"))).ms);
  }
  target("ms that an edit of a 1 MB file is held back", median(holds), { atMost: 10 });

  const event = JSON.stringify({
    tool_name: "Bash",
    tool_use_id: "toolu_1",
    tool_input: { command: "git status" },
  });
  compare("The hook", [
    workbench.emptyScript,
    { ...project.agent("in a session", ["hook", "claude"], { input: event }), env: session.env },
  ]);
  await session.end();

  if (process.platform === "linux") {
    const long = await startSession(workbench, project, { ANTHROPIC_BASE_URL: direct });
    const window = Array.from({ length: 2 ** 20 / TURN_BYTES }, nextTurn);
    const peaks = [];
    for (let sent = 1; sent <= 1000; sent++) {
      // Compaction starts a conversation anew now and then.
      window[sent % 100 === 0 ? 0 : window.length - 1] = nextTurn();
      await post(long.env.ANTHROPIC_BASE_URL ?? "", Buffer.from(`{"messages":[${window.join()}]}`));
      if (sent % 250 === 0)
        peaks.push(
          Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${long.pid}/status`, "utf8"))?.[1]) /
            1024,
        );
    }
    console.log(
      `\nPeak MB after each 250 requests of 1 MB: ${peaks.map((peak) => peak.toFixed(0)).join(", ")}`,
    );
    target("the peak after 1,000 over that after 250", (peaks[3] ?? NaN) / (peaks[0] ?? NaN), {
      atMost: 1.15,
    });
    await long.end();
  }
  if (process.platform === "linux") await largeProject(workbench, direct);
  await manyLanesOnServer(workbench, direct);
  provider.close();
}

/** The first request is sent as soon as the harness has started, which no real one does. */
async function manyLanesOnServer(workbench: Workbench, direct: string): Promise<void> {
  const program = findServerProgram();
  if (!program) return;
  const server = await startDevServer(program);
  const lanes = Array.from({ length: 1000 }, (_, at) => ({
    id: `lane-${at}`,
    path: `app/${at}`,
    env: { [`KEY_${at}`]: "key" },
  }));
  await mapConcurrently(lanes, ({ path }) =>
    server.api("POST", `secret/data/${path}`, {
      data: { key: randomBytes(24).toString("base64url") },
    }),
  );
  const token = await server.tokenWith('path "secret/data/app/*" { capabilities = ["read"] }');
  const project = workbench.project({ store: "openbao", lanes }, server.env());
  const body = Buffer.from(`{"model":"m","messages":[${turns()()}]}`);

  console.log("\n1,000 lanes on a server");
  project.run(["policy", "apply"]);
  const bounded = await server.createToken(["agent-high-risk-boundary", "warden-agent"]);
  for (const [records, login] of [
    [0, token],
    [0, bounded],
    [1_000_000, token],
  ] as const) {
    fillAuditLog(project, records);
    const first = [];
    const later = [];
    for (let run = 0; run < 5; run++) {
      const session = await startSession(workbench, project, {
        ANTHROPIC_BASE_URL: direct,
        VAULT_TOKEN: login,
      });
      const filtered = session.env.ANTHROPIC_BASE_URL ?? "";
      first.push((await post(filtered, body)).ms);
      for (let again = 0; again < 7; again++) later.push((await post(filtered, body)).ms);
      await session.end();
    }
    const log =
      login === bounded
        ? "through the delivery role"
        : `with ${records.toLocaleString("en")} deliveries in the log`;
    target(`ms for the first request, ${log}`, median(first), {
      atMost: records > 0 ? 3000 : 1000,
    });
    target(`ms for a later request, ${log}`, median(later), { atMost: 10 });
  }
  await server.stop();
}

function fillAuditLog({ env, cwd }: Project, records: number): void {
  const event = {
    caller: "bench",
    agent: true,
    event: "delivery",
    mode: "exec",
    outcome: "ok",
    version: 1,
  } as const;
  for (let at = 0; at < 1000 && records > 0; at++)
    appendRecord(
      findFolders(env),
      { ...event, lane: `lane-${at}`, catalog: join(cwd, "catalog.yaml") },
      records / 1000,
    );
}

/** 15,000 folders and 4,000 secrets: in 200 dotenv files, and then in the local store. */
async function largeProject(workbench: Workbench, direct: string): Promise<void> {
  const project = workbench.project({ lanes: [] });
  for (let app = 0; app < 200; app++) {
    const folder = join(project.cwd, `apps/app${app}`);
    for (let part = 0; part < 73; part++)
      mkdirSync(join(folder, `src/part${part}`), { recursive: true });
    const lines = Array.from(
      { length: 20 },
      (_, at) => `KEY_${at}=${randomBytes(24).toString("base64url")}`,
    );
    writeFileSync(join(folder, ".env"), `${lines.join("\n")}\n`);
  }
  const nextTurn = turns();
  const body = (): Buffer => Buffer.from(`{"model":"m","messages":[${nextTurn()}]}`);

  console.log("\nA project of 15,000 folders and 4,000 secrets");
  for (const place of ["dotenv files", "the local store"]) {
    if (place === "the local store") project.run(["import", "--remove"]);
    const session = await startSession(workbench, project, { ANTHROPIC_BASE_URL: direct });
    const filtered = session.env.ANTHROPIC_BASE_URL ?? "";
    await post(filtered, body());
    target(`ms of CPU from the start through the first request, in ${place}`, cpuMs(session.pid), {
      atMost: 1000,
    });
    const times = [];
    for (let run = 0; run < 31; run++) times.push((await post(filtered, body())).ms);
    target(`ms for a later request, in ${place}`, median(times), { atMost: 10 });
    await session.end();
  }
}

/** User and system time of all its threads, which Linux counts in hundredths of a second. */
function cpuMs(pid: number): number {
  const afterName = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1) ?? "";
  const [user, system] = afterName.split(" ").slice(11, 13);
  return 10 * (Number(user) + Number(system));
}
