// All that warden remembers for one catalog, as typed records. Callers never learn where one is kept.
import type { Catalog, ServedLane } from "../../model/catalog/catalog.js";
import { ignoring } from "../../model/errors.js";
import type { VersionAction } from "../../model/history/authors.js";
import type { Exposure, Replacement, Taint } from "../../model/history/exposure.js";
import type { HostRecord } from "../../model/hosts/hosts.js";
import type { Limits } from "../../model/limits.js";
import type { CurrentSecret, History, Remembered, WriteRecord } from "../../model/remembered.js";
import type { Fields } from "../../model/secret.js";
import {
  hasVersions,
  type ListOptions,
  type Versions,
  type WriteBase,
  type Writes,
} from "../../model/source.js";
import { type AnnotationChanges, proposalsFolder, type SecretRef } from "../../model/store.js";
import { applyChanges, differences, HOSTS_KEY } from "../annotations.js";
import type { KeyValueStore } from "../key-value.js";
import type { PolicyClaims, RecordChange } from "./apply.js";
import { authorChanges, authorIn } from "./authors.js";
import {
  copyChanges,
  hostChanges,
  limitsInForce,
  publicChanges,
  readApplied,
  writeApplied,
} from "./limits.js";
import { Proposals } from "./proposals.js";
import { protectionIn } from "./protection.js";
import { withoutRecords } from "./records.js";
import { Requests } from "./requests.js";
import {
  type Annotated,
  type MarkNote,
  taintChanges,
  taintIn,
  withExposures,
  withVerdict,
} from "./taint-annotations.js";
import { RecordedMarks, recordMarks, recordVerdict } from "./taint-records.js";
import { Trail } from "./trail.js";

type OnError = (error: unknown) => void;

const FRESH = { fresh: true };

export class Ledger {
  readonly proposals: Proposals;
  readonly requests: Requests;
  readonly trail: Trail;
  readonly #folder: string;
  #marksForReport: Promise<RecordedMarks> | undefined;

  constructor(
    private readonly store: KeyValueStore,
    catalogName: string | undefined,
  ) {
    this.#folder = proposalsFolder(catalogName);
    this.proposals = new Proposals(store, this.#folder);
    this.requests = new Requests(store, this.#folder);
    this.trail = new Trail(store, this.#folder);
  }

  /** Takes `reading` as a promise, so that the ledger's own requests run at the same time. */
  async current(ref: SecretRef, reading: Promise<WriteBase>): Promise<CurrentSecret> {
    const [base, applied, marks] = await Promise.all([
      reading,
      readApplied(this.store, ref, FRESH),
      RecordedMarks.list(this.store, FRESH),
    ]);
    const currentVersion = base.version;
    const annotations = await marks.restore(ref, { ...base, currentVersion });
    return {
      ...base,
      ...rememberedIn({ annotations, currentVersion }),
      applied: limitsInForce(applied, annotations),
      isUnapplied: applied?.size === 0,
    };
  }

  /** Reads no value. Undefined when the secret was never written. */
  async history(
    ref: SecretRef,
    versions: Versions,
    options: ListOptions,
  ): Promise<History | undefined> {
    const listMarks = (): Promise<RecordedMarks> => RecordedMarks.list(this.store, options);
    const isReport = (options.oneOf ?? 1) > 1;
    const [list, marks] = await Promise.all([
      versions.list(options),
      isReport ? (this.#marksForReport ??= listMarks()) : listMarks(),
    ]);
    if (!list) return undefined;
    const restored = { ...list, annotations: await marks.restore(ref, list) };
    return { ...restored, ...rememberedIn(restored) };
  }

  /** The hosts that a delivery would be held to. */
  async hostsOf(lane: ServedLane, { annotations }: History): Promise<HostRecord | undefined> {
    if (!lane.hosts && !(HOSTS_KEY in annotations)) return undefined;
    return limitsInForce(await readApplied(this.store, lane), annotations).hosts;
  }

  /** Stores `fields` as the version after `current`, along with its record. Returns its number. */
  async write(
    ref: SecretRef,
    writes: Writes,
    { current, fields, record }: { current: CurrentSecret; fields: Fields; record: WriteRecord },
    onUnrecorded: OnError,
  ): Promise<number> {
    const next = { annotations: current.annotations, currentVersion: current.version + 1 };
    const annotations = {
      ...this.#changesFor(current, ["write", next.currentVersion], record),
      // Write the marks as well as the verdict, in case someone wiped them from the annotations.
      ...(record.replacement && taintChanges(withVerdict(next, record.replacement))),
    };
    const version = await writes.write(fields, { cas: current.version, annotations, onUnrecorded });
    const written = { ...next, annotations: applyChanges(current.annotations, annotations) };
    await recordVerdict(this.store, ref, written).catch(withoutRecords).catch(onUnrecorded);
    return version;
  }

  /** For a step that has been taken on the current version. Without `limits`, only its author is noted. */
  recordStep(
    ref: SecretRef,
    current: CurrentSecret,
    action: VersionAction,
    record: Partial<WriteRecord> & Pick<WriteRecord, "author">,
  ): Promise<void> {
    return this.store.annotate(ref, this.#changesFor(current, [action, current.version], record));
  }

  #changesFor(
    { annotations }: CurrentSecret,
    step: [VersionAction, number],
    { author, limits, publicFields }: Partial<WriteRecord> & Pick<WriteRecord, "author">,
  ): AnnotationChanges {
    return {
      ...(limits && differences(annotations, copyChanges(limits))),
      ...(publicFields && publicChanges(publicFields)),
      ...authorChanges(this.store, annotations, step, author),
    };
  }

  /**
   * Changes this catalog's entry in the record of limits, and returns whether the caller could.
   * The local store gets no first record, since only warden changes its annotations.
   */
  async changeLimits(
    ref: SecretRef,
    current: CurrentSecret,
    change: (limits: Limits) => Limits,
  ): Promise<boolean> {
    const applied = await readApplied(this.store, ref, FRESH);
    if (!applied) return false;
    const exists = applied.size > 0;
    if (!exists && !this.store.isShared) return true;
    // A first record takes the place of the copy beside the secret, so it starts as that.
    const limits = change(exists ? (applied.get(this.#folder) ?? {}) : current.applied);
    const writing = writeApplied(this.store, ref, new Map([[this.#folder, limits]]), exists);
    return (await writing.then(() => true, withoutRecords)) ?? false;
  }

  /** Changes the hosts that come with each read of the secret, where the caller may. */
  async copyHosts(
    ref: SecretRef,
    current: CurrentSecret,
    hosts: HostRecord | undefined,
  ): Promise<void> {
    if (!hasVersions(ref) || current.version === 0) return;
    const changes = differences(current.annotations, hostChanges(hosts));
    if (Object.keys(changes).length > 0)
      await this.store.annotate(ref, changes).catch(ignoring("denied"));
  }

  /** What `policy apply` would change. With `forget`, as if the catalog limited nothing. */
  async planLimits(
    catalog: Catalog,
    claims?: PolicyClaims,
    forget = false,
  ): Promise<RecordChange[]> {
    return (await import("./apply.js")).planRecords(this.store, catalog, claims, forget);
  }

  /** `compare` is shown the taint with these exposures, and may say what has replaced them. */
  async mark(
    ref: SecretRef,
    history: History,
    { exposures, ...note }: MarkNote & { exposures: Exposure[] },
    compare: ((taint: Taint) => Promise<Replacement | undefined>) | undefined,
    onUnrecorded: OnError,
  ): Promise<void> {
    const at = new Date().toISOString();
    const { currentVersion } = history;
    const marked = { currentVersion, annotations: withExposures(history, exposures, at, note) };
    const replacement = await compare?.(taintIn(marked));
    const annotations = withVerdict(marked, replacement);
    await this.store.annotate(ref, taintChanges(annotations));
    this.#marksForReport = undefined;
    await recordMarks(
      this.store,
      ref,
      exposures,
      at,
      replacement?.isGone ? currentVersion : undefined,
    )
      .then(() => recordVerdict(this.store, ref, { currentVersion, annotations }))
      .catch(withoutRecords)
      .catch(onUnrecorded);
  }

  /** Returns false if the caller may not see the marks on warden's mount, so that any there stay. */
  async clearTaint(ref: SecretRef): Promise<boolean> {
    const marks = await RecordedMarks.list(this.store, FRESH);
    await marks.remove(ref);
    await this.store.annotate(ref, taintChanges({}));
    this.#marksForReport = undefined;
    return marks.isVisible;
  }
}

/** Includes the annotations, since a later change starts from them. */
export function rememberedIn(secret: Annotated): Remembered & Pick<Annotated, "annotations"> {
  const { annotations } = secret;
  return {
    annotations,
    ...protectionIn({ annotations }),
    taint: taintIn(secret),
    authorOf: (action, version) => authorIn(annotations, action, version),
  };
}
