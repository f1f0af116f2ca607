import { generateKeyPairSync, sign } from "node:crypto";
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { EXIT } from "../../../../src/model/errors.js";
import { blocks, read } from "../../../end-to-end/docs/pages.js";
import { RULES } from "../../../support/company.js";
import { createSandbox, madeUp } from "../../../support/sandbox.js";
import { describeWithServer } from "../../../support/server.js";

const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });

/** What a CI platform gives a job. */
function identityToken(claims) {
  const now = Math.floor(Date.now() / 1000);
  const parts = [
    { alg: "RS256" },
    { iat: now, exp: now + 300, project_path: "acme/shop", ref_protected: "true", ...claims },
  ];
  const signed = parts
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), keys.privateKey).toString("base64url")}`;
}

describeWithServer("the operator's pages", (server) => {
  test("lead from an existing server to a bounded agent, and to one in CI", async () => {
    await server.api("POST", "secret/data/prod/db", { data: { password: madeUp() } });
    const box = createSandbox(undefined, server.env(await server.tokenWith(RULES.operator)));
    box.install();
    box.install("bao", server.program);
    const shell = (script, env = {}) => box.run("sh", ["-ec", script], { env });
    const [discover, ...rest] = blocks(read("docs/openbao.md"), "sh");
    expect((await shell(discover)).exitCode).toBe(0);
    expect(box.read("catalog.yaml")).toContain("id: prod-db");
    box.write("catalog.yaml", blocks(read("docs/openbao.md"), "yaml")[0]);
    const walked = await shell(rest.join(""));
    expect(walked.exitCode, walked.stdout + walked.stderr).toBe(0);
    expect(walked.stderr).not.toContain("warning");
    expect(rest.join("")).toContain(/token_policies=.*/.exec(walked.stdout)[0]);
    expect(walked.stdout).toMatch(
      /boundary +in force[^]*ok +trail[^]*denied, as it should be\n\[warden:masked PGPASSWORD\]\n$/,
    );

    await server.api("POST", "sys/auth/jwt", { type: "jwt" });
    await server.api("POST", "auth/jwt/config", {
      jwt_validation_pubkeys: keys.publicKey.export({ type: "spki", format: "pem" }),
    });
    expect((await shell(blocks(read("docs/ci.md"), "sh")[0], server.env())).exitCode).toBe(0);
    box.write(
      "../installed/claude",
      "#!/bin/sh\nenv\nwarden access prod-db --exec -- printenv PGPASSWORD\n",
    );
    chmodSync(box.path("../installed/claude"), 0o700);
    const { id_tokens, variables, script } = parse(blocks(read("docs/ci.md"), "yaml")[0]).agent;
    const job = (login) =>
      shell(script.join("\n"), { ...variables, VAULT_TOKEN: undefined, ...login });
    const BAO_JWT = identityToken(id_tokens.BAO_JWT);
    const ran = await job({ BAO_JWT });
    expect(ran.exitCode, ran.stdout + ran.stderr).toBe(0);
    expect(ran.stdout).toMatch(/boundary +in force[^]*\[warden:masked PGPASSWORD\]\n$/);
    expect(ran.stdout + ran.stderr).not.toContain(BAO_JWT.slice(-20));

    box.write("../jwt", `${BAO_JWT}\n`);
    expect((await job({ VAULT_JWT_FILE: box.path("../jwt") })).exitCode).toBe(0);
    expect(
      await job({ BAO_JWT: identityToken({ ...id_tokens.BAO_JWT, ref_protected: "false" }) }),
    ).toMatchObject({
      exitCode: EXIT.finding,
      stdout: expect.stringMatching(/fail +token .*refused the JWT login at auth\/jwt/),
    });
  });
});
