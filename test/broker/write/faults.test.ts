import { existsSync } from "node:fs";
import { request } from "node:http";
import { expect, test } from "vitest";
import { mockServer } from "../../support/mock-server.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../support/server.js";
import { API, idIn, issuing, json, status, stored, WHY } from "./support.js";

test("with no room on the disk, nothing changes and no rotation starts", async () => {
  const box = createSandbox({ lanes: [API] });
  const cramped = (run, ...flags) =>
    box.run(
      "sh",
      ["-c", 'ulimit -f 0; exec "$@"', "sh", process.execPath, WARDEN, "put", "api", ...flags],
      {
        env: { NEW: madeUp(), WARDEN_AGENT_ID: run === "agent" ? "bot" : undefined },
      },
    );
  const refusal = { exitCode: 4, stderr: expect.stringContaining("nothing was changed") };
  expect(await cramped("person", "--generate", ...WHY)).toMatchObject(refusal);
  await box.put("api", "demo-old");
  expect(await cramped("person", "--generate", ...WHY)).toMatchObject(refusal);
  for (const run of ["person", "agent"])
    expect(await cramped(run, ...WHY, ...issuing())).toMatchObject(refusal);
  expect([existsSync(box.path("ran")), await stored(box, "api")]).toEqual([
    false,
    { token: "demo-old" },
  ]);
});

describeWithServer("a killed approval on a server", (server) => {
  /** Approves through a relay, which kills warden once the server has carried out its Nth change. */
  async function approveKilledAt(box, id, step) {
    let changes = 0;
    const relay = await mockServer((incoming, response) => {
      const { method, headers, url } = incoming;
      const onward = request(server.address + url, { method, headers }, (reply) => {
        if (method !== "GET" && !url.startsWith("/v1/sys/") && ++changes === step) {
          reply.resume();
          running.kill("SIGKILL");
        } else reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      });
      incoming.pipe(onward);
    });
    const running = box.person(["review", "approve", id], { env: { VAULT_ADDR: relay.address } });
    return (await running).signal;
  }

  // The changes are the data, its author, and the proposal's removal.
  test.each([
    ["put", 1, { token: "demo-new" }, 3],
    ["put", 2, { token: "demo-new" }, 3],
    ["rollback", 1, { token: "demo-one" }, 3],
    ["delete", 1, undefined, 2],
  ])(
    "of a %s, after change %i, is finished by approving again",
    async (command, step, fields, versions) => {
      const box = await serverSandbox(server, { lanes: [API] });
      for (const token of ["demo-one", "demo-two"])
        await server.api("POST", `${box.mount}/data/api`, { data: { token } });
      const id = idIn(await box.agent([command, "api", ...WHY], { input: "demo-new" }));
      expect(await approveKilledAt(box, id, step)).toBe("SIGKILL");
      expect(await stored(box, "api")).toEqual(fields);
      expect(await status(box.person(["review", "approve", id]))).toBe(0);
      const history = await json(box.person(["history", "api", "--json"]));
      expect([history.length, history[0].author ?? history[0].deleted_by]).toEqual([
        versions,
        "test-agent",
      ]);
      expect(await json(box.person(["review", "list", "--json"]))).toEqual([]);
    },
  );

  test("is not mistaken for another tool's write", async () => {
    const box = await serverSandbox(server, { lanes: [API] });
    await box.put("api", "demo-one");
    const id = idIn(await box.agent(["put", "api", ...WHY], { input: "demo-new" }));
    await server.api("POST", `${box.mount}/data/api`, { data: { token: "demo-other" } });
    expect(await status(box.person(["review", "approve", id]))).toBe(8);
  });
});
