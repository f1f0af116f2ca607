import { type AnnotationChanges, MissingSecret, type SecretRef } from "../../../model/store.js";
import { applyChanges } from "../../annotations.js";
import { type ClientAndRoles, DeniedToRole } from "../access/roles.js";
import { NO_MESSAGE, rejected } from "../connection/failures.js";
import { BRIEF_LAG, LONG_LAG, retryWhileStale } from "../connection/retry.js";
import { kvPath } from "./mounts.js";
import type { KvMetadata } from "./replies.js";

export async function annotate(
  { client, roles }: ClientAndRoles,
  ref: SecretRef,
  changes: AnnotationChanges,
): Promise<void> {
  const path = kvPath(ref, "metadata");
  const current = (): Promise<KvMetadata> => client.get(path, { fresh: true });
  const patch = (cas?: number): Promise<unknown> =>
    roles.send(
      {
        method: "PATCH",
        path,
        body: { custom_metadata: changes, metadata_cas: cas },
        repeatable: true,
      },
      { capability: "patch", role: "mark" },
    );
  const attempt = async (): Promise<unknown> => {
    try {
      return await patch();
    } catch (error) {
      // OpenBao can be set to demand a check-and-set for metadata too.
      if (rejected(error, 400, /check-and-set/))
        return patch((await current()).current_metadata_version);
      if (!rejected(error, 403) && !(error instanceof DeniedToRole && !client.user.prefersRoles))
        throw error;
    }
    // Many policies predate `patch` and grant only `update`, which replaces the whole map.
    const { custom_metadata, current_metadata_version: cas } = await current();
    const body = {
      custom_metadata: applyChanges(custom_metadata ?? {}, changes),
      metadata_cas: cas,
    };
    return client.send({ method: "POST", path, body });
  };
  const isAbsent = (error: unknown): boolean => rejected(error, 404, NO_MESSAGE);
  const mayBeStale = (error: unknown): boolean =>
    isAbsent(error) || rejected(error, 400, /check-and-set/);
  const waits = client.ownWrites.has(ref) ? LONG_LAG : BRIEF_LAG;
  await retryWhileStale(mayBeStale, attempt, waits).catch((error: unknown) => {
    throw isAbsent(error) ? new MissingSecret(ref) : error;
  });
}
