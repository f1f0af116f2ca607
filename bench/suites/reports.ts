// `taint` and `check` on 1,000 lanes, beside a shell loop over the server's own CLI, and a delivery among as many.
import { mapConcurrently } from "../../src/os/concurrently.js";
import { compare, type Job, target } from "../measure.js";
import { withServer } from "../server.js";
import { startSession } from "../session.js";
import type { Workbench } from "../workbench.js";

const LANES = 1000;
const LOOPED = 20;

/** OpenBao's dev server copies all of its in-memory storage for each read, so this one keeps it on disk. */
const ON_DISK = 'storage "file" { path = "data" }';

export function run(workbench: Workbench): Promise<void> {
  return withServer(async (server) => {
    const lanes = Array.from({ length: LANES }, (_, at) => ({
      id: `lane-${at}`,
      path: `service-${at}/key`,
      env: { KEY: "key" },
    }));
    await mapConcurrently(lanes, ({ path }) =>
      server.api("POST", `secret/data/${path}`, { data: { key: `made-up-${path}` } }),
    );
    const project = workbench.project({ store: "openbao", lanes }, server.env());
    const single = workbench.project(
      { name: "one", store: "openbao", lanes: [{ ...lanes[500], path: "alone" }] },
      server.env(),
    );
    single.run(["put", "lane-500", "--generate", "--message", "set up by the benchmark"]);
    for (const each of [project, single]) each.run(["policy", "apply"]);
    const operator = {
      env: { VAULT_TOKEN: await server.tokenWith('path "secret/*" { capabilities = ["read"] }') },
    };
    const bounded = {
      env: { VAULT_TOKEN: await server.createToken(["agent-high-risk-boundary", "warden-agent"]) },
    };
    const loop = (name: string, ...steps: string[]): Job => {
      const body = steps.map((step) => `"$0" ${step}/service-$n/key`).join("; ");
      return {
        name,
        command: ["sh", "-ec", `for n in $(seq ${LOOPED}); do ${body}; done`, server.program],
        env: project.env,
      };
    };
    const metadata = "kv metadata get -format=json secret";
    const loops = {
      taint: loop(`a loop over ${LOOPED} lanes: metadata`, metadata),
      check: loop(
        `a loop over ${LOOPED} lanes: capabilities and metadata`,
        "token capabilities secret/data",
        metadata,
      ),
    };
    for (const [command, shell] of Object.entries(loops)) {
      const jobs = [
        shell,
        project.person(`\`${command}\`, an operator's token`, [command], operator),
        project.agent(`\`${command}\`, a bounded token`, [command], bounded),
      ];
      const [looped = NaN, ...times] = compare(`\`${command}\` on 1,000 lanes`, jobs, 3);
      times.forEach((time, at) =>
        target(
          `the loop, scaled to 1,000, against ${jobs[at + 1]?.name ?? ""}`,
          (looped * LANES) / LOOPED / time,
          { atLeast: 100 },
        ),
      );
    }
    const access = ["access", "lane-500", "--exec", "--", "true"];
    compare("A delivery with 1,000 high-risk lanes applied", [
      project.agent("with a token that may read", access, operator),
      project.agent("through the delivery role", access, bounded),
    ]);
    const sessions = [
      await startSession(workbench, single, operator.env),
      await startSession(workbench, project, operator.env),
    ];
    const [one = NaN, many = NaN] = compare(
      "A delivery in a session",
      [single, project].map((each, at) => ({
        ...each.agent(at === 0 ? "one lane" : "1,000 high-risk lanes", access),
        env: sessions[at]?.env ?? {},
      })),
      41,
    );
    await Promise.all(sessions.map((session) => session.end()));
    target("a delivery in a session with 1,000 lanes against one", many / one, { atMost: 1.1 });
  }, ON_DISK);
}
