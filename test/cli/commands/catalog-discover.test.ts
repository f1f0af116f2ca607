import { expect, test } from "vitest";
import { lanesIn, NPM } from "../../catalog/support.js";
import { madeUp } from "../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../support/server.js";

describeWithServer("catalog discover", (server) => {
  async function filled() {
    const sandbox = await serverSandbox(server, { lanes: [NPM] });
    const value = madeUp();
    const secrets = {
      "ci/npm": ["token"],
      "ci/pypi": ["token", "TWINE_USER"],
      "ci-pypi": ["key"],
      "a/b/ld": ["preload"],
      "odd*": ["x"],
      gone: ["x"],
    };
    for (const [path, fields] of Object.entries(secrets)) {
      await server.api("POST", `${sandbox.mount}/data/${path}`, {
        data: Object.fromEntries(fields.map((field) => [field, value])),
      });
    }
    await server.api("DELETE", `${sandbox.mount}/data/gone`);
    return sandbox;
  }

  test("drafts a denied lane for each secret that has none, and reads no value", async () => {
    const sandbox = await filled();
    let result;
    const requests = await server.audited(
      async () => (result = await sandbox.person(["catalog", "discover", `${sandbox.mount}/`])),
    );
    expect(result).toMatchObject({
      exitCode: 0,
      stderr: expect.stringMatching(/skipped gone[^]*skipped odd\*/),
    });
    const paths = requests.map(({ request }) => request.path);
    expect(paths).toContain(`${sandbox.mount}/subkeys/ci/pypi`);
    expect(paths.filter((path) => path.includes("/data/"))).toEqual([]);
    const denied = { status: "draft", agents: [], risk: "high" };
    expect((await lanesIn(sandbox)).slice(1)).toMatchObject([
      { ...denied, id: "a-b-ld", env: { SECRET_LD_PRELOAD_VALUE: "preload" } },
      { ...denied, id: "ci-pypi", path: "ci-pypi" },
      {
        ...denied,
        id: "ci-pypi-2",
        path: "ci/pypi",
        env: { PYPI_TOKEN: "token", TWINE_USER: "TWINE_USER" },
      },
    ]);
    const once = sandbox.read("catalog.yaml");
    await sandbox.person(["catalog", "discover", sandbox.mount]);
    expect(sandbox.read("catalog.yaml")).toBe(once);
  });

  test("takes one folder, or a dry run, with a token that may only list and see names", async () => {
    const sandbox = await filled();
    const { mount } = sandbox;
    const rules = `path "${mount}/metadata/ci/*" { capabilities = ["list"] }\npath "${mount}/subkeys/*" { capabilities = ["read"] }`;
    const env = server.env(await server.tokenWith(rules));
    const { stdout } = await sandbox.person(
      ["catalog", "discover", mount, "--prefix", "ci/", "--dry-run", "--json"],
      { env },
    );
    expect(JSON.parse(stdout)).toMatchObject({ drafted: [{ path: "ci/pypi" }], known: 1 });
    expect(await lanesIn(sandbox)).toHaveLength(1);
    expect((await sandbox.person(["catalog", "discover", mount], { env })).exitCode).toBe(5);
  });
});
