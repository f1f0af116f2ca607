import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Secret } from "../../src/model/secret.js";
import { findFolders } from "../../src/os/folders.js";
import { LocalStore } from "../../src/stores/local/store.js";
import { ServerClient } from "../../src/stores/openbao/connection/client.js";
import { OpenBaoStore } from "../../src/stores/openbao/store.js";
import { createSandbox } from "../support/sandbox.js";
import { describeWithServer } from "../support/server.js";

const fields = (values) =>
  new Map(Object.entries(values).map(([name, text]) => [name, new Secret(text)]));
const texts = (map) => Object.fromEntries([...map].map(([name, value]) => [name, value.reveal()]));

describe("the local store", () => {
  contract(async () => ({
    store: new LocalStore(findFolders(createSandbox().env)),
    mount: "secret",
  }));
});

describeWithServer("the server store", (server) => {
  contract(async () => {
    return {
      store: new OpenBaoStore(new ServerClient(server.env(), { name: "tester" }), { lanes: [] }),
      mount: await server.mountKv(),
    };
  });
});

function contract(open) {
  const setUp = async (path = "app/db") => {
    const { store, mount } = await open();
    return { store, ref: { engine: "kv2", mount, path } };
  };

  test("keeps each version", async () => {
    const { store, ref } = await setUp();
    expect(await store.write(ref, fields({ a: "one" }), { cas: 0 })).toBe(1);
    expect(await store.write(ref, fields({ a: "twö\n", b: "" }), { cas: 1 })).toBe(2);
    expect(texts((await store.read(ref)).fields)).toEqual({ a: "twö\n", b: "" });
    expect(texts((await store.read(ref, { version: 1 })).fields)).toEqual({ a: "one" });
    expect(await store.fieldNames(ref)).toEqual(["a", "b"]);
    await expect(store.read(ref, { version: 3 })).rejects.toMatchObject({ code: "missing" });
  });

  test("has nothing where nothing was written", async () => {
    const { store, ref } = await setUp();
    await expect(store.read(ref)).rejects.toMatchObject({ code: "missing", version: 0 });
    await expect(store.annotate(ref, { a: "b" })).rejects.toMatchObject({ code: "missing" });
    expect(await store.metadata(ref)).toBeUndefined();
    expect(await store.list({ ...ref, path: "" })).toEqual([]);
  });

  test("lets one of several racing writers win", async () => {
    const { store, ref } = await setUp();
    const results = await Promise.allSettled(
      [..."abcdefgh"].map((a) => store.write(ref, fields({ a }), { cas: 0 })),
    );
    expect(results.map((result) => result.value ?? result.reason.code).sort()).toEqual([
      1,
      ...Array(7).fill("conflict"),
    ]);
  });

  test("keeps the type of a field that is not a string", async () => {
    const { store, ref } = await setUp();
    await store.write(ref, new Map([["n", new Secret('{"port":5432}', true)]]), { cas: 0 });
    const value = (await store.read(ref)).fields.get("n");
    expect([value.reveal(), value.isJson]).toEqual(['{"port":5432}', true]);
  });

  test("merges annotations, and keeps them across versions", async () => {
    const { store, ref } = await setUp();
    await store.write(ref, fields({ a: "1" }), {
      cas: 0,
      annotations: { team: "web", old: "x", warden_risk: "high" },
    });
    await store.annotate(ref, { old: null, added: "y" });
    await store.write(ref, fields({ a: "2" }), { cas: 1 });
    expect((await store.metadata(ref)).annotations).toEqual({
      team: "web",
      added: "y",
      warden_risk: "high",
    });
    expect((await store.read(ref)).annotations.warden_risk).toBe("high");
  });

  test("deletes softly, and purges for good", async () => {
    const { store, ref } = await setUp();
    await store.write(ref, fields({ a: "1" }), { cas: 0 });
    await store.write(ref, fields({ a: "2" }), { cas: 1 });
    await store.softDelete(ref, 2);
    await expect(store.read(ref)).rejects.toMatchObject({ code: "missing", version: 2 });
    await expect(store.write(ref, fields({ a: "3" }), { cas: 0 })).rejects.toMatchObject({
      code: "conflict",
    });
    expect((await store.metadata(ref)).versions.map(({ state }) => state)).toEqual([
      "readable",
      "deleted",
    ]);
    await store.purge(ref);
    expect(await store.metadata(ref)).toBeUndefined();
  });

  test("lists one level", async () => {
    const { store, ref } = await setUp();
    for (const path of ["top", "app/db", "app/deep/key"])
      await store.write({ ...ref, path }, fields({ a: "1" }), { cas: 0 });
    expect(await store.list({ ...ref, path: "" })).toEqual(["app/", "top"]);
    expect(await store.list({ ...ref, path: "app" })).toEqual(["db", "deep/"]);
  });

  test.each(["a b/c#d?e=f&g", "100%/ключ", "sys/health"])(
    "takes the path %s as text",
    async (path) => {
      const { store, ref } = await setUp(path);
      await expect(store.read(ref)).rejects.toMatchObject({ code: "missing" });
      await store.write(ref, fields({ a: "1" }), { cas: 0 });
      expect(await store.list({ ...ref, path: path.split("/")[0] })).toEqual([path.split("/")[1]]);
    },
  );

  test("opens a wrapping token once, and not after its time", async () => {
    const { store } = await setUp();
    const token = await store.wrap(fields({ a: "1" }), 60);
    const brief = await store.wrap(fields({ a: "1" }), 1);
    expect(texts(await store.unwrap(token))).toEqual({ a: "1" });
    await expect(store.unwrap(token)).rejects.toMatchObject({ code: "denied" });
    await sleep(2100);
    await expect(store.unwrap(brief)).rejects.toMatchObject({ code: "denied" });
  });
}
