import { type CheckOutcome, ok, remark } from "../../../model/check-result.js";
import { PROPOSALS_MOUNT, proposalsFolder } from "../../../model/store.js";
import { type Capability, grants } from "../access/roles.js";
import { ignoringStatus } from "../connection/failures.js";
import { hasProposalsMount } from "../kv/mounts.js";
import type { OpenBaoStore } from "../store.js";

const WITHOUT =
  "so taint and limits are only in each secret's metadata, and the digest covers one machine";

/** Whether the caller can use warden's own mount. */
export function checkRecords(
  { client, roles }: OpenBaoStore,
  catalogName: string | undefined,
): Promise<CheckOutcome> {
  const needs: [path: string, capability: Capability, what: string][] = [
    [`${PROPOSALS_MOUNT}/data/_marks/any`, "create", "add taint marks"],
    [`${PROPOSALS_MOUNT}/metadata/_marks/`, "list", "see taint marks"],
    [`${PROPOSALS_MOUNT}/metadata/_applied/any`, "read", "see the limits as last applied"],
    [
      `${PROPOSALS_MOUNT}/data/_trail/${proposalsFolder(catalogName)}/any/any`,
      "create",
      "add to the trail",
    ],
  ];
  return client.withErrorContext("ask for its capabilities", async () => {
    const [own = {}, hasMount] = await Promise.all([
      roles.capabilities(needs.map(([path]) => path)).catch(ignoringStatus(403)),
      hasProposalsMount(client),
    ]);
    const lacks = needs
      .filter(([path, capability]) => !grants(own, path, capability))
      .map(([, , what]) => what);
    if (hasMount === false)
      return remark(
        `the mount ${PROPOSALS_MOUNT} is missing, ${WITHOUT}; \`warden policy apply\` makes it`,
      );
    if (lacks.length === 0)
      return ok(`taint marks, limits and the trail are kept on ${PROPOSALS_MOUNT}`);
    const missing = hasMount ? "" : `, or that mount is missing`;
    return remark(
      `the token may not ${lacks.join(", ")} on ${PROPOSALS_MOUNT}${missing}, ${WITHOUT}; an operator runs \`warden policy apply\`, and grants people the rules on it`,
    );
  });
}
