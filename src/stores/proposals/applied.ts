// Each secret's limits as last applied, by catalog. They are the annotations of a record that agents can only read.
import { ignoring } from "../../model/errors.js";
import {
  copiedLimits,
  decodeLimits,
  encodeLimits,
  type Limits,
  strictest,
} from "../../model/limits.js";
import type { Annotations, MetadataOptions, SecretRef, Store } from "../../model/store.js";
import { encodeRecord } from "./format.js";
import { nameOfSecret, recordRef } from "./records.js";

/** By the catalog's folder. */
export type AppliedLimits = ReadonlyMap<string, Limits>;

const keyOf = (folder: string): string => `${folder}.limits`;
const refOf = (store: Store, ref: SecretRef): SecretRef =>
  recordRef(store, "_applied", nameOfSecret(ref));

/** Undefined where the caller may not read them. */
export async function readApplied(
  store: Store,
  ref: SecretRef,
  options?: MetadataOptions,
): Promise<AppliedLimits | undefined> {
  const read = async (): Promise<AppliedLimits> => {
    const { annotations = {} } =
      (await store.metadata(refOf(store, ref), options).catch(ignoring("missing"))) ?? {};
    const folders = Object.keys(annotations).flatMap(
      (key) => /^(.+)\.limits$/.exec(key)?.[1] ?? [],
    );
    return new Map(folders.map((folder) => [folder, decodeLimits(keyOf(folder), annotations)]));
  };
  return read().catch(ignoring("denied"));
}

/** The record decides. The copy in the secret's `annotations` stands in for it, and can also raise the risk or narrow the hosts. */
export function limitsInForce(
  applied: AppliedLimits | undefined,
  annotations: Annotations,
): Limits {
  const copy = copiedLimits(annotations);
  return applied?.size
    ? strictest({ risk: copy.risk, hosts: copy.hosts }, ...applied.values())
    : copy;
}

/** Replaces these catalogs' limits, or with undefined removes them. Those of other catalogs stay. */
export async function writeApplied(
  store: Store,
  ref: SecretRef,
  changes: ReadonlyMap<string, Limits | undefined>,
  exists: boolean,
): Promise<void> {
  const record = refOf(store, ref);
  const pieces = [...changes].flatMap(([folder, limits]) =>
    Object.entries(encodeLimits(keyOf(folder), limits)),
  );
  if (!exists) {
    const content = encodeRecord({ mount: ref.mount, path: ref.path });
    await store.write(record, content, { cas: 0 }).catch(ignoring("conflict"));
  }
  await store.annotate(record, Object.fromEntries(pieces));
}
