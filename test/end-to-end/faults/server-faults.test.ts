// No test here is timed: one that does not end fails by the runner's own limit.
import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { startDevServer, waitFor } from "../../support/dev-server.js";
import { mockServer } from "../../support/mock-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { serverProgram } from "../../support/server.js";

function sandboxAt(env) {
  const box = createSandbox(
    { store: "openbao", lanes: [{ id: "a", path: "a", env: { KEY: "key" } }] },
    env,
  );
  const deliver = async (more = {}) => {
    const { exitCode, stderr } = await box.agent(["access", "a", "--exec", "--", "touch", "ran"], {
      env: more,
    });
    return { exitCode, stderr, ran: existsSync(box.path("ran")) };
  };
  return { ...box, deliver };
}

const failed = (exitCode, cause) => ({
  exitCode,
  ran: false,
  stderr: expect.stringMatching(new RegExp(`^warden: .*${cause}.*\nhint: .*\n$`)),
});

describe.skipIf(!serverProgram)("a real server", () => {
  async function setUp() {
    const server = await startDevServer(serverProgram);
    onTestFinished(() => server.stop());
    const box = sandboxAt(server.env());
    await box.put("a", madeUp());
    return { server, box };
  }

  test("that is sealed", async () => {
    const { server, box } = await setUp();
    await server.api("PUT", "sys/seal");
    expect(await box.deliver()).toEqual(failed(4, "sealed"));
    expect((await box.agent(["taint"])).exitCode).toBe(4);
    expect(await box.agent(["check"])).toMatchObject({
      exitCode: 9,
      stdout: expect.stringMatching(/fail +seal/),
    });
  });

  test("that limits the rate: a brief limit is waited out, and a long one is not", async () => {
    const { server, box } = await setUp();
    const limit = async (interval) => {
      await server.api("POST", "sys/quotas/rate-limit/tight", {
        path: "secret/",
        rate: 1,
        interval,
      });
      await server.api("GET", "secret/data/a");
    };
    await limit("1h");
    expect(await box.deliver()).toEqual(failed(4, "rate"));
    await limit("1s");
    expect(await box.deliver()).toMatchObject({ exitCode: 0, ran: true });
  });

  test("whose token has expired", async () => {
    const { server, box } = await setUp();
    const token = await server.createToken(["root"], { ttl: "1s" });
    await waitFor(
      "the expiry",
      async () =>
        (await server.api("GET", "auth/token/lookup-self", undefined, token)).status === 403,
    );
    expect(await box.deliver({ VAULT_TOKEN: token })).toEqual(failed(5, "token"));
  });
});

test.each([
  ["hangs", "timed out", () => {}],
  [
    "stalls in the middle of a reply",
    "timed out",
    (_, response) => response.writeHead(200).write('{"data":{"da'),
  ],
  [
    "closes after half a reply",
    "closed",
    (_, response) =>
      response.writeHead(200, { "content-length": 99 }).write('{"data":', () => response.destroy()),
  ],
  [
    "sends half a document",
    "not OpenBao's",
    (_, response) => response.end('{"data":{"data":{"key":"hal'),
  ],
  ["keeps failing", "status 500", (_, response) => response.writeHead(500).end("{}")],
])("a server that %s", async (_, cause, handle) => {
  const { address } = await mockServer(handle);
  expect(
    await sandboxAt({ BAO_ADDR: address, BAO_TOKEN: madeUp(), BAO_CLIENT_TIMEOUT: "1s" }).deliver(),
  ).toEqual(failed(4, cause));
});
