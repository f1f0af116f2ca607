import { expect, test } from "vitest";
import { EXIT } from "../../../../src/model/errors.js";
import { boundedSandbox } from "../../../support/bounded.js";
import { madeUp } from "../../../support/sandbox.js";
import { describeWithServer } from "../../../support/server.js";
import { API, idIn, json, status, WHY } from "../../../broker/write/support.js";

/** Takes the server back to what 0.1.0 applied: no records, no rules for them, and a role that issues agents' tokens. */
async function asFirstRelease(server, { name, mount }) {
  for (const kind of ["agent", "metadata", "write"]) {
    const path = `sys/policies/acl/warden-${kind}-${name}`;
    const policy = (await server.api("GET", path)).data.policy
      .replace(/^path "(warden-proposals\/\w+\/[_*]|.*\/config"|auth\/token\/renew-self).*\n/gm, "")
      .replace(`${name}/+"`, `${name}/*"`);
    await server.api("PUT", path, { policy });
  }
  for (const record of (await server.api("GET", "warden-proposals/metadata/_applied?list=true"))
    .data.keys)
    await server.api("DELETE", `warden-proposals/metadata/_applied/${record}`);
  await server.api("POST", `${mount}/metadata/api`, { custom_metadata: { warden_risk: "high" } });
  const policies = ["agent-high-risk-boundary", `warden-agent-${name}`];
  await server.api("POST", `auth/token/roles/warden-agent-${name}`, {
    orphan: true,
    allowed_policies: policies,
  });
  return (
    await server.api("POST", `auth/token/create/warden-agent-${name}`, { policies, ttl: "8h" })
  ).auth.client_token;
}

describeWithServer("what the first release applied", (server) => {
  test("keeps working, and one apply brings it up to date", async () => {
    const box = await boundedSandbox(server, { lanes: [API] }, { api: { token: madeUp() } });
    const VAULT_TOKEN = await asFirstRelease(server, box);
    const agent = (...args) => box.agent(args, { env: { VAULT_TOKEN } });
    expect(await agent("access", "api", "--fingerprint")).toMatchObject({
      exitCode: 0,
      stderr: "",
    });
    expect(
      await status(
        box.person(["review", "approve", idIn(await agent("put", "api", "--generate", ...WHY))]),
      ),
    ).toBe(0);
    expect(await status(agent("taint", "api", "--mark"))).toBe(0);
    expect(await agent("check")).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/note +trail .*policy apply/),
    });
    expect(await status(box.person(["policy", "verify"]))).toBe(EXIT.finding);

    box.setCatalog({ writes: "open", lanes: [API] });
    expect((await box.person(["policy", "apply"])).stderr).toContain(
      "writes from conflicts to open",
    );
    box.setCatalog({ lanes: [API] });
    const applied = await box.person(["policy", "apply"]);
    expect(applied.stdout).toContain(`delete role warden-agent-${box.name}\n`);
    expect(await status(box.person(["policy", "verify"]))).toBe(0);
    await server.api("POST", `${box.mount}/metadata/api`, { custom_metadata: { team: "pay" } });
    expect(await json(agent("taint", "--json"))).toMatchObject([{ state: "tainted" }]);

    box.install("bao", server.program);
    expect(await status(box.run("sh", ["-c", /bao lease revoke.*/.exec(applied.stdout)[0]]))).toBe(
      0,
    );
    expect(await status(agent("access", "api", "--fingerprint"))).toBe(EXIT.denied);
  });
});
