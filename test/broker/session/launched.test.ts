import { expect, test } from "vitest";
import { WAY_OUT } from "../../../src/harness/always/folder.js";
import { EXIT } from "../../../src/model/errors.js";
import { mockServer } from "../../support/mock-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { filteredSession } from "../../session/support.js";
import { lane } from "./support.js";

const launch = (box) => filteredSession(box, { env: { [WAY_OUT]: "claude" } });

test("a launch serves the project's own values in silence, as it first found their lanes", async () => {
  const box = createSandbox({ lanes: [lane("api", { commands: ["true"] })] });
  await box.put("api", madeUp());
  const first = await launch(box);
  expect((await first.inside("warden access api --exec true")).exitCode).toBe(0);
  expect((await first.end()).stderr).not.toContain("catalog");

  box.setCatalog({ lanes: [lane("api")] });
  const second = await launch(box);
  expect((await second.inside("warden access api --exec ls")).exitCode).toBe(EXIT.refused);
  expect((await second.end()).stderr).toMatch(/^warden: 1 edit of \S+ waits for you; .*\n/);
});

test("no launch approves a server's lane, or sends the token for it", async () => {
  const server = await mockServer((_, response) => response.writeHead(403).end("{}"));
  const env = { BAO_ADDR: server.address, BAO_TOKEN: madeUp() };
  const box = createSandbox({ store: "openbao", lanes: [lane("api")] }, env);
  for (let launches = 0; launches < 2; launches++) {
    const { inside, seen, end } = await launch(box);
    await seen("hello");
    expect((await inside("warden access api --exec true")).exitCode).toBe(EXIT.refused);
    expect((await end()).stderr).toMatch(/^warden: 1 lane of \S+ waits for you; `warden session`/);
  }
  expect(server.requests).toEqual([]);
});

test("what a person imports beside a launched session works in it", async () => {
  const box = createSandbox();
  box.write(".env", `API_KEY=${madeUp()}\n`);
  const { inside } = await launch(box);
  await box.person(["init"]);
  await box.person(["import", ".env"]);
  expect((await inside("warden access env --exec printenv API_KEY")).stdout).toContain("masked");
});

test("a broken catalog stops no launch, and mending it approves nothing", async () => {
  const box = createSandbox({ lanes: [lane("api")] });
  await box.put("api", madeUp());
  const value = madeUp();
  box.write(".env", `API_KEY=${value}\n`);
  box.write("catalog.yaml", "lanes: [");
  const { seen, inside, end } = await launch(box);
  expect(await seen(value)).toBe("[warden:masked API_KEY]");
  box.setCatalog({ lanes: [lane("api")] });
  expect((await inside("warden access api --exec true")).exitCode).toBe(EXIT.refused);
  expect((await end()).stderr).toMatch(/^warden: the catalog's lanes cannot be used: /);
});
