import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { boundedSandbox } from "../../support/bounded.js";
import { madeUp } from "../../support/sandbox.js";
import { describeWithServer } from "../../support/server.js";
import { API, DB, idIn, issuing, json, status, stored, WHY } from "./support.js";

describeWithServer("the review rule, with a bounded token", (server) => {
  test("an agent creates and proposes, but cannot overwrite, read a proposal or approve one", async () => {
    const box = await boundedSandbox(server, { lanes: [API] }, {});
    const first = madeUp();
    const NEW = madeUp();
    expect(await box.bounded(["put", "api", ...WHY], { input: first })).toMatchObject({
      exitCode: 0,
      stderr: "",
    });
    const queued = await box.bounded(["put", "api", ...WHY, "--additive", ...issuing()], {
      env: { NEW },
    });
    expect(queued.exitCode).toBe(10);

    const id = idIn(queued);

    const secret = `${box.mount}/api`;
    const proposal = `warden-proposals/${box.name}/${id}`;
    const env = server.env(box.token);
    for (const args of [
      ["put", secret, "token=x"],
      ["patch", secret, "token=x"],
      ["delete", secret],
      ["get", proposal],
      ["put", proposal, "proposal=x"],
      ["metadata", "patch", "-custom-metadata=approved_x=ann", proposal],
      ["metadata", "delete", proposal],
    ]) {
      expect((await box.run(server.program, ["kv", ...args], { env })).stderr).toMatch(
        /403|permission denied/,
      );
    }
    // The server holds the line where the caller is not marked as an agent, or has edited the catalog.
    expect(await status(box.person(["review", "approve", id], { env }))).toBe(5);
    expect(await status(box.person(["put", "api", "--generate", ...WHY], { env }))).toBe(5);
    const catalog = box.read("catalog.yaml");
    box.write("catalog.yaml", `writes: open\n${catalog}`);
    expect(await status(box.bounded(["put", "api", "--generate", ...WHY]))).toBe(EXIT.queued);
    expect(await status(box.bounded(["delete", "api", ...WHY]))).toBe(EXIT.queued);
    box.write("catalog.yaml", catalog);
    expect(await stored(box, "api")).toEqual({ token: first });

    expect(await status(box.person(["review", "approve", id]))).toBe(0);
    expect(await stored(box, "api")).toEqual({ token: NEW });
    expect(await json(box.bounded(["history", "api", "--json"]))).toMatchObject([
      { approved_by: "tester" },
      { agent: true, message: WHY[1] },
    ]);
  });

  test("of racing creators one lands, and each other value waits", async () => {
    const box = await boundedSandbox(server, { lanes: [API] }, {});
    const values = Array.from({ length: 12 }, () => madeUp());
    const statuses = await Promise.all(
      values.map((input) => status(box.bounded(["put", "api", ...WHY], { input }))),
    );
    expect(statuses.toSorted()).toEqual([0, ...Array(11).fill(10)]);
    expect(await stored(box, "api")).toEqual({ token: values[statuses.indexOf(0)] });
    expect(await json(box.person(["history", "api", "--json"]))).toHaveLength(1);
    expect(await json(box.person(["review", "list", "--json"]))).toHaveLength(11);
  });

  test("a create that loses the race while its command runs waits, and can be approved", async () => {
    const box = await boundedSandbox(server, { lanes: [API] }, {});
    const env = { NEW: madeUp(), RIVAL: server.rootToken };
    const script = `VAULT_TOKEN=$RIVAL ${server.program} kv put ${box.mount}/api token=demo-rival >/dev/null; echo "$NEW"`;
    const result = await box.bounded(["put", "api", ...WHY, ...issuing(script)], { env });
    expect([result.exitCode, await stored(box, "api")]).toEqual([
      EXIT.queued,
      { token: "demo-rival" },
    ]);
    await box.person(["review", "approve", idIn(result)]);
    expect(await stored(box, "api")).toEqual({ token: env.NEW });
  });

  test("under open, an agent rotates, deletes and is undone", async () => {
    const original = { user: "deploy", password: madeUp() };
    const box = await boundedSandbox(server, { writes: "open", lanes: [DB] }, { db: original });
    await box.bounded(["taint", "db", "--mark", "--field", "password"]);
    expect(
      await box.bounded(["put", "db", "--field", "password", "--generate", ...WHY]),
    ).toMatchObject({
      exitCode: 0,
      stderr: "",
    });
    expect(await json(box.bounded(["taint", "db", "--json"]))).toMatchObject([
      { state: "rotated" },
    ]);
    expect(await status(box.bounded(["delete", "db", ...WHY]))).toBe(0);
    const [{ author }] = await json(box.person(["history", "db", "--json"]));
    expect(await status(box.person(["undo", "--agent", author, "--since", "1h"]))).toBe(0);
    expect(await stored(box, "db")).toEqual(original);
    expect(await json(box.person(["taint", "db", "--json"]))).toMatchObject([{ state: "tainted" }]);
  });
});
