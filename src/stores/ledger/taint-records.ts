// Taint on warden's own mount, where an agent can add a mark and never remove one. The facts
// are in the records' names, so a report lists them and reads no data. The local store needs none of
// this: only warden changes its annotations.
import type { Exposure } from "../../model/history/exposure.js";
import type { ListOptions } from "../../model/source.js";
import type { Annotations, SecretRef } from "../../model/store.js";
import type { KeyValueStore } from "../key-value.js";
import { nameOfSecret, RecordFolder, recordName, withoutRecords } from "./records.js";
import {
  type Annotated,
  markName,
  taintIn,
  type Verdict,
  verdictIn,
  VERDICTS,
  withExposures,
  withVerdict,
} from "./taint-annotations.js";

/** SECRET.VERSION.TIME.fFIELDS, and perhaps .GONE_IN */
const MARK = /^([0-9a-f]{24})\.([1-9]\d{0,14})\.(\d{1,14})\.f([\w-]*)(?:\.(\d{1,15}))?$/;
/** Some of a server's storage takes only short names. Past this, a mark covers its whole version. */
const LONGEST_FIELDS = 80;

interface RecordedMark extends Exposure {
  name: string;
  at: string;
  /** A later version in which `scan` saw the value gone. That holds for this mark alone. */
  goneIn?: number;
}

const marksIn = (store: KeyValueStore): RecordFolder => new RecordFolder(store, "_marks");

const verdictsOn = (store: KeyValueStore, ref: SecretRef): RecordFolder =>
  new RecordFolder(store, "_verdicts", nameOfSecret(ref));

function verdictName({ annotations, currentVersion }: Annotated, verdict: Verdict): string {
  return `${currentVersion}.${recordName(markName(annotations))}.${verdict}`;
}

/** The marks of every secret, from one listing. */
export class RecordedMarks {
  readonly #bySecret = new Map<string, RecordedMark[]>();
  /** False where the caller may not list them. */
  readonly isVisible: boolean;

  private constructor(
    private readonly store: KeyValueStore,
    private readonly options: ListOptions,
    names: readonly string[] | undefined,
  ) {
    this.isVisible = names !== undefined;
    for (const name of names ?? []) {
      const [, secret, version, time, encoded = "", goneIn] = MARK.exec(name) ?? [];
      if (secret === undefined) continue;
      const marks = this.#bySecret.get(secret) ?? [];
      marks.push({
        name,
        version: Number(version),
        at: new Date(Number(time)).toISOString(),
        fields: Buffer.from(encoded, "base64url").toString().split("\n").filter(Boolean),
        goneIn: Number(goneIn) || undefined,
      });
      this.#bySecret.set(secret, marks);
    }
  }

  static async list(store: KeyValueStore, options: ListOptions = {}): Promise<RecordedMarks> {
    const names = store.isShared ? await marksIn(store).names(options).catch(withoutRecords) : [];
    return new RecordedMarks(store, options, names);
  }

  on(ref: SecretRef): RecordedMark[] {
    return this.#bySecret.size === 0 ? [] : (this.#bySecret.get(nameOfSecret(ref)) ?? []);
  }

  /** The secret's annotations as they would be, had nobody removed or changed a mark. */
  async restore(ref: SecretRef, found: Annotated): Promise<Annotations> {
    const marks = this.on(ref);
    if (marks.length === 0) return found.annotations;
    const secret = withLostMarks(found, marks);
    if (marks.some(({ version }) => version >= secret.currentVersion)) return secret.annotations;
    const names = await verdictsOn(this.store, ref).names(this.options).catch(withoutRecords);
    const recorded = recordedVerdict(secret, marks, names ?? []);
    // Agents can edit annotations, so "gone" counts only if it is recorded here too.
    const claimed = verdictIn(secret);
    if (claimed === "kept" || claimed === recorded) return secret.annotations;
    return withVerdict(secret, recorded && { isGone: recorded === "gone", keptIn: [] });
  }

  async remove(ref: SecretRef): Promise<void> {
    for (const { name } of this.on(ref)) await marksIn(this.store).remove(name);
  }
}

function withLostMarks(secret: Annotated, marks: readonly RecordedMark[]): Annotated {
  const taint = taintIn(secret);
  const markedAt = Date.parse(taint.at ?? "") || 0;
  const isKnown = ({ version, fields, at }: RecordedMark): boolean => {
    const named = taint.exposures?.find((exposure) => exposure.version === version)?.fields;
    if (!named || Date.parse(at) > markedAt) return false;
    return (
      named.length === 0 || (fields.length > 0 && fields.every((each) => named.includes(each)))
    );
  };
  const lost = marks.filter((mark) => !isKnown(mark));
  if (lost.length === 0) return secret;
  const newest = marks.reduce((time, { at }) => Math.max(time, Date.parse(at)), markedAt);
  const annotations = withExposures(secret, lost, new Date(newest).toISOString());
  return { annotations, currentVersion: secret.currentVersion };
}

function recordedVerdict(
  secret: Annotated,
  marks: readonly RecordedMark[],
  names: readonly string[],
): Verdict | undefined {
  const { currentVersion } = secret;
  const verdictOn = (marked: Annotated): Verdict | undefined =>
    VERDICTS.find((verdict) => names.includes(verdictName(marked, verdict)));
  const onNewestMark = verdictOn(secret);
  if (onNewestMark) return onNewestMark;
  // A scan that finds only old values does not cancel an earlier rotation. Any other new mark does.
  const isSettled = ({ goneIn }: RecordedMark): boolean => goneIn === currentVersion;
  if (!marks.some((mark) => isSettled(mark) && mark.at === taintIn(secret).at)) return undefined;
  const others = marks.filter((mark) => !isSettled(mark));
  if (others.length === 0) return "gone";
  return verdictOn(withLostMarks({ annotations: {}, currentVersion }, others));
}

export async function recordMarks(
  store: KeyValueStore,
  ref: SecretRef,
  exposures: readonly Exposure[],
  at: string,
  goneIn?: number,
): Promise<void> {
  if (!store.isShared) return;
  for (const { version, fields } of exposures) {
    const encoded = Buffer.from(fields.join("\n")).toString("base64url");
    const fits = encoded.length <= LONGEST_FIELDS && !fields.some((field) => field.includes("\n"));
    const parts = [nameOfSecret(ref), version, Date.parse(at), `f${fits ? encoded : ""}`];
    if (goneIn) parts.push(goneIn);
    await marksIn(store).addAbout(parts.join("."), ref);
  }
}

/** Records the verdict on the current version, if the annotations have one. */
export async function recordVerdict(
  store: KeyValueStore,
  ref: SecretRef,
  secret: Annotated,
): Promise<void> {
  const verdict = verdictIn(secret);
  if (verdict && store.isShared)
    await verdictsOn(store, ref).addAbout(verdictName(secret, verdict), ref);
}
