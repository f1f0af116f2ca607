import { randomUUID } from "node:crypto";
import { blocks, read } from "../end-to-end/docs/pages.js";
import { createSandbox, madeUp } from "./sandbox.js";

const [OPERATOR, EVERYONE, REVIEWER] = blocks(read("docs/openbao.md"), "hcl");
export const RULES = { operator: OPERATOR, everyone: EVERYONE, reviewer: REVIEWER };

/** Rules for all the secrets of a mount, but not for its settings. */
export const rulesOn = (mount: string) =>
  ["data", "metadata", "delete", "undelete"]
    .map(
      (kind) =>
        `path "${mount}/${kind}/*" { capabilities = ["create", "read", "update", "patch", "list"] }`,
    )
    .join("\n");

/** A person who logs in by userpass, has these rules through groups, and works in a checkout of `box`'s catalog. */
export async function employee(
  server,
  box,
  name: string,
  rules = [RULES.everyone, rulesOn(box.mount)],
) {
  const login = `people-${randomUUID().slice(0, 8)}`;
  const password = madeUp();
  await server.api("POST", `sys/auth/${login}`, { type: "userpass" });
  await server.api("POST", `auth/${login}/users/${name}`, { password });
  const { auth } = await server.api("POST", `auth/${login}/login/${name}`, { password }, "");
  for (const [at, policy] of rules.entries()) {
    await server.api("PUT", `sys/policies/acl/${login}-${at}`, { policy });
    await server.api("POST", "identity/group", {
      policies: [`${login}-${at}`],
      member_entity_ids: [auth.entity_id],
    });
  }
  const laptop = createSandbox(undefined, { VAULT_ADDR: box.env.VAULT_ADDR });
  laptop.write("../home/.vault-token", auth.client_token);
  laptop.write("catalog.yaml", box.read("catalog.yaml"));
  return { ...laptop, login, token: auth.client_token, entity: auth.entity_id };
}

/** The variables of an AppRole login with the two policies. */
export async function appRole(server, box, settings = {}) {
  const mount = `approle-${randomUUID().slice(0, 8)}`;
  const role = `auth/${mount}/role/agent`;
  await server.api("POST", `sys/auth/${mount}`, { type: "approle" });
  await server.api("POST", role, {
    token_policies: ["agent-high-risk-boundary", `warden-agent-${box.name}`],
    ...settings,
  });
  return {
    VAULT_TOKEN: undefined,
    BAO_AUTH_MOUNT: mount,
    BAO_ROLE_ID: (await server.api("GET", `${role}/role-id`)).data.role_id,
    BAO_SECRET_ID: (await server.api("POST", `${role}/secret-id`, {})).data.secret_id,
  };
}
