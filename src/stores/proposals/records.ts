// Where warden keeps its own records, beside the proposals.
import { ignoring } from "../../model/errors.js";
import { dataPath, PROPOSALS_MOUNT, type SecretRef, type Store } from "../../model/store.js";

export type Section = "_applied" | "_marks" | "_verdicts" | "_trail" | "_decisions" | "_requests";

export function recordRef(
  { kind }: Pick<Store, "kind">,
  section: Section,
  ...names: string[]
): SecretRef {
  // The local store opens every file of a mount to list it.
  const mount = kind === "local" ? `${PROPOSALS_MOUNT}/${section}` : PROPOSALS_MOUNT;
  return { engine: "kv2", mount, path: [section, ...names].join("/") };
}

/** Any text as one short segment of a path. */
export function recordName(text: string): string {
  // Most deliveries name no record, and are spared loading this.
  return process
    .getBuiltinModule("node:crypto")
    .createHash("sha256")
    .update(text)
    .digest("hex")
    .slice(0, 24);
}

/** The same for every catalog, and however a lane spells the mount and path. */
export const nameOfSecret = (ref: SecretRef): string => recordName(dataPath(ref));

/** For `catch`: everything works without the mount, or without a right to it. `check` says what is missing. */
export const withoutRecords = ignoring("denied", "missing");
