// Whether a lane that has no metadata would deliver, as far as the server will say without giving a value.
import type { ServedLane } from "../../../model/catalog/catalog.js";
import { type CheckOutcome, failing, ok, remark } from "../../../model/check-result.js";
import { hasCode, ignoring } from "../../../model/errors.js";
import { locate } from "../../../model/store.js";
import { engineRolePath } from "../access/names.js";
import { NO_MESSAGE, rejected } from "../connection/failures.js";
import { checkKvVersion, findMount, wrongEngine } from "../kv/mounts.js";
import { NEEDS_PARAMS } from "../kv/read.js";
import type { OpenBaoStore } from "../store.js";

/** `delivers` starts the verdict on a lane that may. */
export function checkSource(
  store: OpenBaoStore,
  lane: ServedLane,
  delivers: string,
): Promise<CheckOutcome> {
  const { client } = store;
  return client.withErrorContext(`look at ${locate(lane)}`, async () => {
    const mount = await findMount(client, lane.mount);
    if (lane.engine === "kv1") {
      checkKvVersion(lane, mount);
      const at = lane.path.lastIndexOf("/");
      const names = await store
        .list({ ...lane, path: lane.path.slice(0, Math.max(0, at)) })
        .catch(ignoring("denied"));
      if (!names) return remark(`${delivers}, if it exists; the token may not list its folder`);
      return names.includes(lane.path.slice(at + 1))
        ? ok(delivers)
        : failing("nothing is stored yet; see `warden put`");
    }
    if (lane.params && mount?.type === "kv") throw wrongEngine(lane);
    const issuesOnPost =
      /^(pki|ssh)$/.test(mount?.type ?? "") || /(^|\/)(issue|sign)\/[^/]+$/.test(lane.path);
    const rolePath = engineRolePath(lane);
    if (!lane.params && rolePath && issuesOnPost) return failing(NEEDS_PARAMS);
    const unconfirmed = remark(`${delivers}, if the engine has it; only a delivery can show that`);
    if (!rolePath) return unconfirmed;
    try {
      const role = await client.get<{ require_cn?: boolean }>(rolePath);
      if (role.require_cn && lane.params && !lane.params.common_name && !lane.params.csr)
        return failing("the engine's role requires a common_name in `params`");
      return ok(`${delivers}, from a role that exists`);
    } catch (error) {
      if (rejected(error, 404, NO_MESSAGE)) return failing(`there is no role ${rolePath}`);
      if (rejected(error, 404, /no handler/)) return failing(`there is no mount ${lane.mount}`);
      if (rejected(error, [400, 403, 404, 405]) || hasCode(error, "denied")) return unconfirmed;
      throw error;
    }
  });
}
