// What happened to a secret, from its metadata alone.
import type { Context } from "../../context.js";
import { authorOf, type AuthorRecord, type VersionAction } from "../../model/authors.js";
import type { ServedLane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { type Metadata, MissingSecret, type VersionInfo } from "../../model/store.js";
import { shellWord } from "../../model/text.js";

export interface HistoryStep extends VersionInfo {
  action: VersionAction;
  /** Undefined where warden did not do it. */
  author: AuthorRecord | undefined;
}

export async function readMetadata(context: Context, lane: ServedLane): Promise<Metadata> {
  try {
    const metadata = await (await context.store()).metadata(lane);
    if (!metadata?.currentVersion) throw new MissingSecret(lane);
    return metadata;
  } catch (error) {
    throw error instanceof WardenError ? error.forLane(shellWord(lane.id)) : error;
  }
}

/** Each write and delete, oldest first. */
export function stepsOf({ versions, annotations }: Metadata): HistoryStep[] {
  return versions.flatMap((info) => {
    const deeds: VersionAction[] = info.state === "readable" ? ["write"] : ["write", "delete"];
    return deeds.map((action) => ({ ...info, action, author: authorOf(annotations, action, info.version) }));
  });
}

/** The version that a rollback restores. Unless told, it takes back the last step: a delete, or else a write. */
export function rollbackTarget(
  lane: ServedLane,
  { versions, currentVersion }: Metadata,
  to: number | undefined,
): number {
  const hint = `choose a version from \`warden history ${shellWord(lane.id)}\`, and give it with --to`;
  const isLive = versions.at(-1)?.state === "readable";
  const target =
    to === undefined
      ? versions.findLast(({ version, state }) =>
          version === currentVersion ? state === "deleted" : state === "readable",
        )
      : versions.find(({ version }) => version === to);
  if (!target) {
    const cause =
      to === undefined
        ? "has no earlier version that is readable"
        : to > currentVersion
          ? `has no version ${to}`
          : `no longer has version ${to}`;
    throw new WardenError("missing", `${lane.id} ${cause}`, hint);
  }
  if (target.state === "destroyed")
    throw new WardenError("missing", `version ${target.version} of ${lane.id} is destroyed`, hint);
  if (target.version === currentVersion && isLive)
    throw new WardenError("usage", `version ${currentVersion} of ${lane.id} is the current one`, hint);
  return target.version;
}
