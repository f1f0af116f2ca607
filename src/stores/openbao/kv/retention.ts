// How many versions of a secret the server is sure to keep.
import type { Retention, VersionList, WriteBase } from "../../../model/source.js";
import { VERSIONS_KEPT } from "../../annotations.js";

const SERVER_DEFAULT = 10;
/** The annotations have room for the authors of little more than this many. */
const MOST_TRACED = 25;
/** Assumed where the limit is unknown. With fewer, no agent's write could ever be undone. */
const FEWEST = 2;

/** `metadata` and `ofMount` are undefined where the token may not read them. */
export function retentionOf(
  base: WriteBase,
  metadata: VersionList | undefined,
  ofMount: number | undefined,
): Retention {
  const recent = Array.from({ length: MOST_TRACED }, (_, back) => base.version - back);
  const versions = metadata?.versions.map(({ version }) => version) ?? recent;
  const recorded = Number(base.annotations[VERSIONS_KEPT]);
  const mountLimit = ofMount ?? (Number.isInteger(recorded) ? recorded : undefined);
  const ownLimit = metadata?.maxVersions ?? 0;
  const held = metadata?.versions.length ?? 0;
  // The server goes by the higher of the mount's setting and the secret's.
  let kept =
    mountLimit === undefined
      ? ownLimit || Math.max(held, FEWEST)
      : Math.max(mountLimit, ownLimit) || SERVER_DEFAULT;
  // The recorded setting may be out of date. Once a version has been dropped, the real limit shows.
  if (ofMount === undefined && metadata && held < base.version) kept = Math.min(kept, held);
  return { versions, kept: Math.min(kept, MOST_TRACED), isGuess: mountLimit === undefined };
}
