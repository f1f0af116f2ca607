// The server's replies, turned into the store's own types.
import { type Fields, Secret } from "../../../model/secret.js";
import type { VersionList } from "../../../model/source.js";
import type { Annotations } from "../../../model/store.js";
import { NoReply } from "../connection/transport.js";

export interface KvData {
  data: unknown;
  metadata?: { version: number; custom_metadata: Annotations | null };
}

export interface KvMetadata {
  current_version: number;
  max_versions?: number;
  /** Only OpenBao has it. */
  current_metadata_version?: number;
  custom_metadata: Annotations | null;
  versions?: Record<string, { created_time: string; deletion_time: string; destroyed: boolean }>;
}

export function fieldsFrom(
  data: unknown,
  stringify: (value: unknown) => string | undefined = JSON.stringify,
): Fields {
  if (typeof data !== "object" || data === null) throw new NoReply("NOT_JSON");
  const toSecret = (value: unknown): Secret =>
    typeof value === "string" ? new Secret(value) : new Secret(stringify(value) ?? "null", true);
  return new Map(Object.entries(data).map(([name, value]) => [name, toSecret(value)]));
}

export function metadataFrom({
  current_version,
  custom_metadata,
  max_versions,
  versions = {},
}: KvMetadata): VersionList {
  return {
    maxVersions: max_versions || undefined,
    currentVersion: current_version,
    annotations: custom_metadata ?? {},
    versions: Object.entries(versions).map(([version, data]) => ({
      version: Number(version),
      createdAt: data.created_time,
      state: data.destroyed ? "destroyed" : isPast(data.deletion_time) ? "deleted" : "readable",
    })),
  };
}

/** With `delete_version_after`, a readable version carries a deletion time that is yet to come. */
function isPast(time: string): boolean {
  return Date.parse(time) <= Date.now() + CLOCK_SKEW_MS;
}

const CLOCK_SKEW_MS = 2000;
