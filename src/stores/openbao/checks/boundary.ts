import { type Catalog, servedLanes } from "../../../model/catalog/catalog.js";
import { type CheckOutcome, failing, ok, remark } from "../../../model/check-result.js";
import { ignoring } from "../../../model/errors.js";
import { count } from "../../../text/text.js";
import { agentPolicies } from "../access/names.js";
import type { ServerClient } from "../connection/client.js";
import type { TokenReach } from "./reach.js";

export function boundaryOfToken(access: TokenReach, catalog: Catalog): CheckOutcome {
  const high = servedLanes(catalog).filter(({ risk }) => risk === "high");
  const open = high.filter((lane) => access.canRead(lane));
  const exposed = high.filter((lane) => access.canDestroy(lane));
  const powers: string[] = [];
  if (open.length > 0) powers.push(`read ${count(open.length, "high-risk lane")} directly`);
  if (exposed.length > 0)
    powers.push(`overwrite or destroy ${count(exposed.length, "high-risk lane")}`);
  powers.push(...access.escapes);
  if (high.length === 0 && (access.root || powers.length === 0))
    return ok("the catalog has no high-risk lane");
  if (powers.length === 0) return ok("in force: the token cannot read a high-risk lane directly");
  const cause = access.root
    ? "a root token ignores every policy"
    : `the token can ${powers.join(", ")}`;
  return failing(
    `not in force: ${cause}; a person starts their agent with \`warden session\`, and an unattended one logs in with only ${agentPolicies(catalog).join(" and ")}`,
  );
}

/** A person's own token is not meant to be bounded, so what counts is whether an agent's could be. */
export async function boundaryOfServer(
  client: ServerClient,
  catalog: Catalog,
): Promise<CheckOutcome> {
  const { planPolicies } = await import("../policy/plan.js");
  const { plan } = (await planPolicies(client, catalog).catch(ignoring("denied"))) ?? {};
  if (!plan)
    return remark(
      "this token may not read policies; run `warden check` as an agent, with an agent's token",
    );
  return plan.changes.length + plan.formerNames.length === 0
    ? ok(
        "the server's policies match the catalog; run this with an agent's token to check that too",
      )
    : remark("the server's policies differ from the catalog; see `warden policy apply --dry-run`");
}
