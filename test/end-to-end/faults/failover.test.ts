import pLimit from "p-limit";
import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../../support/cluster.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { serverProgram } from "../../support/server.js";

const DELIVERIES = 1000;

test.skipIf(!serverProgram)(
  "every delivery through a standby survives the leader's death, and starts its child once",
  { timeout: 900_000 },
  async () => {
    const { nodes, api, rootToken, stop } = await startCluster(serverProgram);
    onTestFinished(stop);
    const value = madeUp();
    const box = createSandbox(
      { store: "openbao", lanes: [{ id: "a", path: "a", env: { KEY: "key" } }] },
      { VAULT_ADDR: nodes[1].address, VAULT_TOKEN: rootToken },
    );
    await box.put("a", value);
    expect((await box.person(["policy", "apply"])).exitCode).toBe(0);
    const { auth } = await api("POST", "auth/token/create", {
      policies: ["agent-high-risk-boundary", "warden-agent"],
    });

    const numbers = Array.from({ length: DELIVERIES }, (_, number) => number);
    const results = await pLimit(16).map(numbers, async (number) => {
      if (number === DELIVERIES / 2) await nodes[0].kill();
      const command = ["sh", "-c", `echo "${number} $KEY" >> started`];
      return box.agent(["access", "a", "--exec", "--", ...command], {
        env: { VAULT_TOKEN: auth.client_token },
      });
    });

    expect(results.filter(({ exitCode }) => exitCode !== 0).map(({ stderr }) => stderr)).toEqual(
      [],
    );
    expect(box.read("started").trim().split("\n").sort()).toEqual(
      numbers.map((number) => `${number} ${value}`).sort(),
    );
  },
);
