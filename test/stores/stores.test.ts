import { expect, test } from "vitest";
import { Secret } from "../../src/model/secret.js";
import { findFolders } from "../../src/os/folders.js";
import { Stores } from "../../src/stores/stores.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import { describeWithServer } from "../support/server.js";

const PERSON = { name: "tester", prefersRoles: false, mayBeSandboxed: false, isAgent: false };
const RECORD = { author: { by: "tester", agent: false, mode: "put" }, limits: { risk: "high" } };

describeWithServer("a source without numbered versions", (server) => {
  async function open(limits = {}) {
    const mount = await server.mountKv(1);
    const lane = {
      id: "old",
      engine: "kv1",
      mount,
      path: "app",
      risk: "high",
      env: { KEY: "key" },
      ...limits,
    };
    const catalog = { name: mount, store: "openbao", writes: "open", lanes: [lane] };
    const access = { env: server.env(), folders: findFolders(createSandbox().env) };
    const storesFor = (user) => new Stores({ ...access, user }, async () => catalog);
    const stores = storesFor(PERSON);
    const put = async (text) => {
      const change = {
        current: await stores.current(lane),
        fields: new Map([["key", new Secret(text)]]),
        record: RECORD,
      };
      const ledger = await stores.ledgerOf(lane);
      return ledger.write(lane, await stores.writesOf(lane), change, expect.unreachable);
    };
    return { lane, catalog, stores, storesFor, put };
  }

  test("is written and read", async () => {
    const { lane, stores, put } = await open();
    expect(await stores.current(lane)).toMatchObject({ version: 0, fields: new Map() });
    for (const text of [madeUp(), madeUp()]) {
      expect(await put(text)).toBe(0);
      const { fields, version } = await (await stores.sourceOf(lane)).read();
      expect([fields.get("key").reveal(), version]).toEqual([text, undefined]);
    }
    expect(await stores.current(lane)).toMatchObject({ version: 1, taint: { state: "clean" } });
  });

  test("has its limits in the ledger, and a delivery obeys them", async () => {
    const { lane, catalog, stores, storesFor, put } = await open({
      writes: "review",
      hosts: ["api.example.test"],
    });
    await put(madeUp());
    await server.mountKv(2, "warden-proposals");
    for (const { steps } of await (await stores.ledgerOf(lane)).planLimits(catalog))
      for (const step of steps) await step();

    const hosts = [[["key"], ["api.example.test"]]];
    expect((await stores.current(lane)).applied).toEqual({ risk: "high", writes: "review", hosts });
    // An old checkout's catalog has none of those limits.
    Object.assign(lane, { risk: "low", writes: undefined, hosts: undefined });
    const protectionFor = async (user) => {
      const theirs = storesFor(user);
      return theirs.protectionOf(lane, (await theirs.sourceOf(lane)).read());
    };
    expect(await protectionFor({ ...PERSON, isAgent: true })).toMatchObject({
      storedAsHighRisk: true,
      recordedHosts: hosts,
    });
    expect(await protectionFor(PERSON)).toMatchObject({ recordedHosts: hosts });
  });

  test("says so when asked for versions", async () => {
    const { lane, stores } = await open();
    const error = {
      code: "usage",
      message: `${lane.mount}/app is on a kv1 engine, which keeps no versions or metadata`,
    };
    expect((await stores.sourceOf(lane)).versions).toBeUndefined();
    await expect(stores.versionsOf(lane)).rejects.toMatchObject(error);
    await expect(stores.history(lane, {})).rejects.toMatchObject(error);
  });
});
