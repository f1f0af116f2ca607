// A secret's limits as last applied. The record on warden's mount decides, since agents can only
// read it. The secret's annotations hold a copy, which comes with each read of it.
import { ignoring } from "../../model/errors.js";
import type { HostRecord } from "../../model/hosts/hosts.js";
import { type Limits, strictest, validLimits } from "../../model/limits.js";
import type { ListOptions } from "../../model/source.js";
import type { AnnotationChanges, Annotations, SecretRef } from "../../model/store.js";
import { parseJson, unicodeEscape } from "../../text/text.js";
import {
  HOSTS_KEY,
  inPieces,
  LONGEST_ANNOTATION,
  PUBLIC_KEY,
  RISK_KEY,
  wholeOf,
} from "../annotations.js";
import type { KeyValueStore } from "../key-value.js";
import { nameOfSecret, RecordFolder } from "./records.js";

const COPY_KEY = "warden_limits";

/** Each catalog's limits, by its folder. */
export type AppliedLimits = ReadonlyMap<string, Limits>;

const recordOf = (store: KeyValueStore, ref: SecretRef): SecretRef =>
  new RecordFolder(store, "_applied").refOf(nameOfSecret(ref));

/** Undefined where the caller may not read the record. */
export async function readApplied(
  store: KeyValueStore,
  ref: SecretRef,
  options?: ListOptions,
): Promise<AppliedLimits | undefined> {
  const read = async (): Promise<AppliedLimits> => {
    const record = await store.metadata(recordOf(store, ref), options).catch(ignoring("missing"));
    const { annotations = {} } = record ?? {};
    const keys = Object.keys(annotations).filter((key) => /.\.limits$/.test(key));
    return new Map(keys.map((key) => [key.replace(/\.limits$/, ""), decode(key, annotations)]));
  };
  return read().catch(ignoring("denied"));
}

/** Replaces these catalogs' limits, or with undefined removes them. Those of other catalogs stay. */
export async function writeApplied(
  store: KeyValueStore,
  ref: SecretRef,
  changes: ReadonlyMap<string, Limits | undefined>,
  exists: boolean,
): Promise<void> {
  const pieces = [...changes].flatMap(([folder, limits]) =>
    Object.entries(encode(`${folder}.limits`, limits)),
  );
  if (!exists) await new RecordFolder(store, "_applied").addAbout(nameOfSecret(ref), ref);
  await store.annotate(recordOf(store, ref), Object.fromEntries(pieces));
}

/** Without a record, the copy counts. With one, it can only raise the risk or narrow the hosts. */
export function limitsInForce(
  applied: AppliedLimits | undefined,
  annotations: Annotations,
): Limits {
  const copy = copiedLimits(annotations);
  if (!applied?.size) return copy;
  return strictest({ risk: copy.risk, hosts: copy.hosts }, ...applied.values());
}

export function copiedLimits(annotations: Annotations): Limits {
  return strictest({
    ...decode(COPY_KEY, annotations),
    risk: annotations[RISK_KEY] === "high" ? "high" : undefined,
    hosts: decode(HOSTS_KEY, annotations).hosts,
  });
}

/** Risk and hosts have keys of their own, so that a delivery sees them without parsing. */
export function copyChanges({ risk, hosts, ...others }: Limits): AnnotationChanges {
  return {
    ...hostChanges(hosts),
    [RISK_KEY]: risk ?? null,
    ...encode(COPY_KEY, Object.keys(others).length > 0 ? others : undefined),
  };
}

export function hostChanges(hosts: HostRecord | undefined): AnnotationChanges {
  return encode(HOSTS_KEY, hosts && { hosts });
}

/** Fields that do not fit stay masked. */
export function publicChanges(fields: Iterable<string>): AnnotationChanges {
  let names = "";
  for (const field of [...new Set(fields)].sort()) {
    const longer = `${names}${names && "&"}${encodeURIComponent(field)}`;
    if (longer.length <= LONGEST_ANNOTATION) names = longer;
  }
  return inPieces(PUBLIC_KEY, names);
}

function encode(key: string, limits: Limits | undefined): AnnotationChanges {
  const json = limits ? JSON.stringify(strictest(limits)) : "";
  return inPieces(key, json.replace(/[^!-~]/g, unicodeEscape));
}

function decode(key: string, annotations: Annotations): Limits {
  return validLimits(
    (parseJson(wholeOf(key, annotations) || "{}") ?? {}) as Record<string, unknown>,
  );
}
