import { afterAll, beforeAll, describe, inject } from "vitest";
import { startDevServer } from "./dev-server.js";
import { createSandbox } from "./sandbox.js";

export const serverProgram: string | undefined = inject("serverProgram");

/** Like `describe`, with one real server for the suite. `server` is filled in before the first test. */
export function describeWithServer(name: string, suite: (server) => void, config = () => "") {
  describe.skipIf(!serverProgram)(name, () => {
    const server = {} as Awaited<ReturnType<typeof startDevServer>>;
    beforeAll(
      async () => void Object.assign(server, await startDevServer(serverProgram, await config())),
    );
    afterAll(() => server.stop?.());
    suite(server);
  });
}

/** A sandbox whose lanes are on a new mount of `server`, reached with its root token. */
export async function serverSandbox(server, catalog) {
  const mount = await server.mountKv();
  const sandbox = createSandbox(undefined, server.env());
  const setCatalog = ({ lanes = [], ...rest }) =>
    sandbox.setCatalog({
      store: "openbao",
      ...rest,
      lanes: lanes.map((lane) => (lane.route ? lane : { mount, ...lane })),
    });
  setCatalog(catalog);
  return { ...sandbox, mount, setCatalog };
}

/** Runs a suite on each store. `sandboxFor(catalog)` gives a sandbox on that store. */
export function describeEachStore(
  name: string,
  suite: (sandboxFor, store: "local" | "openbao") => void,
) {
  describe(`${name} (local store)`, () =>
    suite(async (catalog) => ({ ...createSandbox(catalog), mount: "secret" }), "local"));
  describeWithServer(`${name} (server)`, (server) =>
    suite((catalog) => serverSandbox(server, catalog), "openbao"),
  );
}
