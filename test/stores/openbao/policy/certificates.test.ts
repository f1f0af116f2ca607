import { once } from "node:events";
import { createServer } from "node:https";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { EXIT } from "../../../../src/model/errors.js";
import { startSession } from "../../../session/support.js";
import { boundedSandbox } from "../../../support/bounded.js";
import { blocks, read } from "../../../end-to-end/docs/pages.js";
import { createSandbox } from "../../../support/sandbox.js";
import { describeWithServer } from "../../../support/server.js";
import { canStartSshd, sshTool, startSshd } from "../../../support/sshd.js";
import { json, status } from "../../../broker/write/support.js";

const [TLS, SSH] = parse(blocks(read("docs/certificates.md"), "yaml")[0]).lanes;
const [CURL, LOG_IN] = blocks(read("docs/certificates.md"), "bash")[0].trim().split("\n");

test.each([
  [{ engine: "kv2", path: "issue/x" }],
  [{ engine: "dynamic", path: "root/generate/internal" }],
])("params are refused on %j", async (keys) => {
  expect(
    await status(
      createSandbox({ store: "openbao", lanes: [{ ...TLS, ...keys }] }).person(["list"]),
    ),
  ).toBe(EXIT.catalog);
});

describeWithServer("a lane with params", (server) => {
  beforeAll(async () => {
    await server.api("POST", "sys/mounts/pki", { type: "pki" });
    await server.api("POST", "pki/root/generate/internal", {
      common_name: "ca",
      key_type: "ec",
      ttl: "24h",
    });
    await server.api("POST", "pki/roles/services", {
      allow_any_name: true,
      key_type: "ec",
      ttl: "1h",
    });
    await server.api("POST", "sys/mounts/ssh", { type: "ssh" });
    await server.api("POST", "ssh/config/ca", { generate_signing_key: true, key_type: "ed25519" });
    await server.api("POST", "ssh/roles/deploy", {
      key_type: "ca",
      allow_user_certificates: true,
      allowed_users: "deploy",
    });
  });
  const setUp = async (lanes) => {
    const box = await boundedSandbox(server, { lanes });
    onTestFinished(() => box.person(["policy", "remove", "--prune", "--force"]));
    box.install();
    const shell = (script, env) =>
      box.run("sh", ["-c", script], {
        env: { WARDEN_AGENT_ID: "ci", VAULT_TOKEN: box.token, ...env },
      });
    return { ...box, shell };
  };

  test("gives curl a certificate that a TLS server accepts, for the applied name alone", async () => {
    const box = await setUp([TLS]);
    const { data } = await server.api("POST", "pki/issue/services", {
      common_name: "billing",
      ip_sans: "127.0.0.1",
    });
    const billing = createServer(
      { key: data.private_key, cert: data.certificate, ca: data.issuing_ca, requestCert: true },
      ({ socket }, response) => response.end(`hello ${socket.getPeerCertificate().subject.CN}`),
    );
    await once(billing.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void billing.close());
    const env = { BILLING_URL: `https://127.0.0.1:${billing.address().port}/` };
    expect(await box.shell(CURL, env)).toMatchObject({
      exitCode: 0,
      stdout: "hello worker.internal",
    });
    expect(
      (await box.shell(`warden access ${TLS.id} --exec -- sh -c 'cat "$TLS_KEY"'`)).stdout,
    ).toMatch(/^-.*-\n\[warden:masked TLS_KEY\]\n-.*-$/);
    expect((await server.api("POST", "pki/issue/services", TLS.params, box.token)).status).toBe(
      403,
    );
    expect((await json(box.bounded(["check", "--json"]))).at(-1)).toMatchObject({
      lane: TLS.id,
      status: "ok",
    });

    const { inside } = await startSession(box, { env });
    expect((await inside(CURL)).stdout).toBe("hello worker.internal");
    for (const params of [
      { ...TLS.params, common_name: "admin" },
      { ...TLS.params, alt_names: ["a", "b"] },
      { common_name: "worker.internal" },
    ]) {
      box.setCatalog({ lanes: [{ ...TLS, params }] });
      expect([(await box.shell(CURL, env)).exitCode, (await inside(CURL)).exitCode]).toEqual([
        EXIT.denied,
        EXIT.refused,
      ]);
      expect((await json(box.bounded(["check", "--json"]))).at(-1)).toMatchObject({
        status: "fail",
      });
    }
  });

  test("check agrees with the delivery, and a parameter stays text in the policy", async () => {
    const odd = { ...TLS.params, common_name: "odd", user_ids: "", note: '"] } ${x {{y' };
    const box = await setUp([
      { ...TLS, id: "odd", risk: "low", params: odd },
      { ...TLS, id: "twin", risk: "low" },
      { ...SSH, id: "no-params", params: undefined },
      { ...TLS, id: "no-role", path: "issue/absent" },
      { ...TLS, id: "on-kv", mount: await server.mountKv(1) },
    ]);
    for (const run of [box.person, box.bounded]) {
      const lanes = (await json(run(["check", "--json"]))).filter(({ lane }) => lane);
      expect(lanes.map((lane) => lane.status)).toEqual(["ok", "ok", "fail", "fail", "fail"]);
      for (const { lane, status: verdict } of lanes)
        expect([lane, (await status(run(["access", lane, "--fingerprint"]))) === 0]).toEqual([
          lane,
          verdict === "ok",
        ]);
    }
    expect((await box.person(["access", "no-params", "--fingerprint"])).stderr).toContain(
      "add `params`",
    );
  });

  test.skipIf(!canStartSshd && !process.env.CI)(
    "gives ssh a certificate that sshd accepts",
    async () => {
      const box = await setUp([SSH]);
      box.write("ca.pub", (await server.api("GET", "ssh/config/ca")).data.public_key);
      box.write("principals", "deploy\n");
      const { port, user, hostKey, log } = await startSshd(box, {
        TrustedUserCAKeys: box.path("ca.pub"),
        AuthorizedPrincipalsFile: box.path("principals"),
      });
      // ssh finds its config by the user's account, so a wrapper names this test's own.
      box.write("known_hosts", `[127.0.0.1]:${port} ${hostKey}`);
      box.write(
        "ssh_config",
        `Port ${port}\nUserKnownHostsFile ${box.path("known_hosts")}\nIdentitiesOnly yes\nBatchMode yes\n`,
      );
      box.write(
        "../installed/ssh",
        `#!/bin/sh\nexec ${sshTool("ssh")} -F ${box.path("ssh_config")} "$@"\n`,
      );
      await box.run("chmod", ["700", box.path("../installed/ssh")]);

      const env = { DEPLOY_HOST: `${user}@127.0.0.1` };
      const result = await box.shell(LOG_IN, env);
      expect([result.exitCode, result.stdout], result.stderr + log()).toEqual([0, "deployed\n"]);
      expect(log()).toMatch(/Accepted publickey .*CERT/);
      expect(
        (await box.shell(LOG_IN.replace('-o CertificateFile="$SSH_CERT"', ""), env)).exitCode,
      ).toBe(255);
    },
  );
});
