// What OpenBao does, and Vault does not.
import { request as httpRequest } from "node:http";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { boundedSandbox } from "../../support/bounded.js";
import { mockServer } from "../../support/mock-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeWithServer, serverProgram, serverSandbox } from "../../support/server.js";
import { API, json, status, WHY } from "../../broker/write/support.js";

const onOpenBao = test.runIf(serverProgram?.endsWith("bao"));

describeWithServer("OpenBao", (server) => {
  onOpenBao("a listing is whole under pagination_limit", async () => {
    const paths = ["a", "b", "c/d", "c/e", "c/f", "g", "h"];
    const box = await boundedSandbox(
      server,
      { writes: "review", lanes: [API] },
      Object.fromEntries(paths.map((path) => [path, { key: "1" }])),
    );
    for (let at = 0; at < 3; at++) await box.bounded(["put", "api", "--generate", ...WHY]);
    const env = server.env(
      await server.tokenWith(
        'path "*" {\ncapabilities = ["read", "list"]\npagination_limit = 2\n}',
      ),
    );
    expect(
      (await json(box.person(["catalog", "discover", box.mount, "--check", "--json"], { env })))
        .uncovered,
    ).toEqual(paths);
    expect(await json(box.person(["review", "list", "--json"], { env }))).toHaveLength(3);
    expect(await status(box.person(["policy", "verify"], { env }))).toBe(0);
  });

  onOpenBao("apply uses check-and-set, and leaves it required", async () => {
    const box = await boundedSandbox(server, { lanes: [API] });
    const paths = ["agent-high-risk-boundary", `warden-agent-${box.name}`].map(
      (name) => `sys/policies/acl/${name}`,
    );
    for (const path of paths) {
      const { policy, version } = (await server.api("GET", path)).data;
      await server.api("PUT", path, { policy, cas: version, cas_required: true });
    }
    box.setCatalog({ lanes: [API, { ...API, id: "more", path: "more" }] });
    expect(await status(box.person(["policy", "apply"]))).toBe(0);
    for (const path of paths)
      expect((await server.api("GET", path)).data).toMatchObject({
        cas_required: true,
        policy: expect.stringContaining("/more"),
      });
  });

  onOpenBao(
    "a secret with more fields than a request may have is refused by name, and the file is whole",
    async () => {
      const box = await serverSandbox(server, { lanes: [] });
      const content = Array.from({ length: 600 }, (_, at) => `TOKEN_${at}=${madeUp()}\n`).join("");
      box.write(".env", content);
      const { exitCode, stderr } = await box.person(["import", ".env", "--remove"]);
      expect([exitCode, stderr, box.read(".env")]).toEqual([
        EXIT.usage,
        expect.stringContaining("max_request_json_strings"),
        content,
      ]);
    },
  );

  onOpenBao("in a namespace, only a boundary that is there counts", async () => {
    const inTeam = (method, path, body) => server.api(method, `team/${path}`, body);
    await server.api("POST", "sys/namespaces/team", {});
    const box = await boundedSandbox(server, { lanes: [API] });
    await inTeam("POST", `sys/mounts/${box.mount}`, { type: "kv", options: { version: "2" } });
    const team = { BAO_NAMESPACE: "team" };
    expect(await status(box.person(["put", "api", "--generate", ...WHY], { env: team }))).toBe(0);
    const agent = (VAULT_TOKEN, ...args) => box.agent(args, { env: { ...team, VAULT_TOKEN } });
    const withRules = async (rules) => {
      const policy = ["team/sys/*", "team/auth/token/lookup-self", ...rules].map(
        (path) => `path "${path}" { capabilities = ["read", "update"] }`,
      );
      await server.api("PUT", "sys/policies/acl/outer", {
        policy:
          policy.join("\n").replace("sys/*", "sys/capabilities-self") +
          '\npath "team/sys/internal/*" { capabilities = ["read"] }\npath "team/sys/policies/acl/*" { capabilities = ["read"] }',
      });
      return box.tokenFor("", ["outer"]);
    };
    expect(await agent(await withRules([`team/${box.mount}/data/api`]), "check")).toMatchObject({
      exitCode: EXIT.finding,
      stdout: expect.stringMatching(/fail +boundary .*read 1 high-risk lane directly/),
    });

    expect(await status(box.person(["policy", "apply"], { env: team }))).toBe(0);
    const outer = await withRules([`team/auth/token/create/warden-delivery-${box.name}`]);
    expect((await agent(outer, "access", "api", "--fingerprint")).stderr).toMatch(
      /parent namespace.*sudo/,
    );
    const { auth } = await inTeam("POST", "auth/token/create", {
      policies: ["agent-high-risk-boundary", `warden-agent-${box.name}`],
    });
    expect(await agent(auth.client_token, "check")).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/ok +boundary +in force/),
    });
    expect(await status(agent(auth.client_token, "access", "api", "--fingerprint"))).toBe(0);
  });

  /** A stand-in for a standby, in front of the real server. `answers` may take a request, and gets a way to pass it on. */
  const standby = (answers) =>
    mockServer((request, response) => {
      const forward = (url = request.url) =>
        request.pipe(
          httpRequest(
            server.address + url,
            { method: request.method, headers: request.headers },
            (reply) => reply.pipe(response.writeHead(reply.statusCode)),
          ),
        );
      answers(request, (code, body) => response.writeHead(code).end(JSON.stringify(body)), forward);
    });

  test("a standby from before 2.6.2, which fails to wrap, renew or revoke, is passed over", async () => {
    const { address, requests } = await standby(({ url, headers }, reply, forward) => {
      if (url === "/v1/sys/leader")
        reply(200, { ha_enabled: true, is_self: false, leader_address: server.address });
      else if (
        headers["x-vault-wrap-ttl"] ||
        /leases|-self$/.test(url.replace("capabilities-self", ""))
      )
        reply(500, { errors: ["internal error"] });
      else forward();
    });
    await server.api("POST", "sys/mounts/pki", { type: "pki" });
    await server.api("POST", "pki/root/generate/internal", {
      common_name: "ca",
      key_type: "ec",
      ttl: "24h",
    });
    await server.api("POST", "pki/roles/leased", {
      allow_any_name: true,
      key_type: "ec",
      ttl: "1h",
      generate_lease: true,
    });
    const leased = {
      id: "leased",
      engine: "dynamic",
      mount: "pki",
      path: "issue/leased",
      params: { common_name: "a" },
      env: { KEY: "private_key" },
    };
    const box = await boundedSandbox(server, { lanes: [API, leased] });
    const env = { VAULT_ADDR: address };
    expect(await status(box.person(["put", "api", "--generate", ...WHY], { env }))).toBe(0);
    expect(await status(box.bounded(["access", "api", "--wrap"], { env }))).toBe(0);
    const log = await server.audited(async () =>
      expect(await box.bounded(["access", "leased", "--exec", "true"], { env })).toMatchObject({
        exitCode: 0,
        stderr: "",
      }),
    );
    expect(
      log
        .slice(-2)
        .map(({ request, error }) => [request.path.split("/").slice(0, 3).join("/"), error]),
    ).toEqual([
      ["sys/leases/revoke", undefined],
      ["auth/token/revoke-self", undefined],
    ]);
    expect(requests.some(({ url }) => url.includes("leases/revoke"))).toBe(true);
  });

  test("behind a balancer that hides the standby, warden still waits for its own write", async () => {
    let staleReads = 0;
    const { address } = await standby(({ method, url }, reply, forward) => {
      if (method === "POST" && url.includes("/secret/data/")) staleReads = 5;
      else if (url.includes("/secret/") && staleReads-- > 0) return reply(404, { errors: [] });
      if (method === "PATCH") staleReads = 4;
      forward();
    });
    const box = createSandbox(
      { store: "openbao", lanes: [] },
      { ...server.env(), VAULT_ADDR: address },
    );
    box.write(".env", `API_TOKEN=${madeUp()}\n`);
    const { exitCode, stderr } = await box.person(["import", ".env"]);
    expect([exitCode, stderr.includes("warning")], stderr).toEqual([0, false]);
  });
});
