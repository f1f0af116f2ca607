// Taint on warden's own mount. All that counts is in the records' names, so a report lists them and reads no data.
import { ignoring } from "../../model/errors.js";
import {
  type KeptMark,
  type Marked,
  markName,
  type Replacement,
  verdictOn,
  withMarks,
  withVerdict,
} from "../../model/history/exposure.js";
import type { Annotations, MetadataOptions, SecretRef, Store } from "../../model/store.js";
import { encodeRecord } from "./format.js";
import { nameOfSecret, recordName, recordRef, withoutRecords } from "./records.js";

/** SECRET.VERSION.TIME.fFIELDS, and perhaps .GONE_IN */
const MARK = /^([0-9a-f]{24})\.([1-9]\d{0,14})\.(\d{1,14})\.f([\w-]*)(?:\.(\d{1,15}))?$/;
/** Some of a server's storage takes only short names. Past this, a mark covers its whole version. */
const LONGEST_FIELDS = 80;

export class KeptMarks {
  readonly #bySecret = new Map<string, (KeptMark & { name: string })[]>();

  /** `isVisible` is false where the caller may not list them. */
  private constructor(
    private readonly store: Store,
    private readonly options: Pick<MetadataOptions, "fresh">,
    names: readonly string[],
    readonly isVisible: boolean,
  ) {
    for (const name of names) {
      const [, secret, version, time, encoded = "", goneIn] = MARK.exec(name) ?? [];
      if (secret === undefined) continue;
      const fields = Buffer.from(encoded, "base64url").toString().split("\n").filter(Boolean);
      const marks = this.#bySecret.get(secret) ?? [];
      marks.push({
        name,
        version: Number(version),
        at: new Date(Number(time)).toISOString(),
        fields,
        goneIn: Number(goneIn) || undefined,
      });
      this.#bySecret.set(secret, marks);
    }
  }

  /** Those of every secret, by one listing. The local store needs none: only warden changes its annotations. */
  static async list(
    store: Store,
    options: Pick<MetadataOptions, "fresh"> = {},
  ): Promise<KeptMarks> {
    const names =
      store.kind === "local"
        ? []
        : await store.list(recordRef(store, "_marks"), options).catch(withoutRecords);
    return new KeptMarks(store, options, names ?? [], names !== undefined);
  }

  has(ref: SecretRef): boolean {
    return this.#bySecret.size > 0 && this.#bySecret.has(nameOfSecret(ref));
  }

  /** The secret's annotations as they would be, had nobody removed or changed a mark. */
  async restore(
    ref: SecretRef,
    { annotations: own, currentVersion }: Marked,
  ): Promise<Annotations> {
    if (!this.has(ref)) return own;
    const { store } = this;
    const marks = this.#bySecret.get(nameOfSecret(ref)) ?? [];
    const marked = {
      annotations: withMarks({ annotations: own, currentVersion }, marks),
      currentVersion,
    };
    if (marks.some(({ version }) => version >= currentVersion)) return marked.annotations;
    const folder = recordRef(store, "_verdicts", nameOfSecret(ref));
    const names = (await store.list(folder, this.options).catch(withoutRecords)) ?? [];
    const verdictFor = (some: Marked): Replacement | undefined =>
      (["kept", "gone"] as const).find((verdict) => names.includes(verdictName(some, verdict)));
    // Marks that bring their own verdict leave standing the one on the others, unless another tool has marked since.
    const others = marks.filter(({ goneIn }) => goneIn !== currentVersion);
    const isNewestOwn = marks.some(
      (mark) => !others.includes(mark) && mark.at === marked.annotations.exposed_at,
    );
    const onOthers = (): Replacement | undefined =>
      others.length === 0
        ? "gone"
        : verdictFor({
            annotations: withMarks({ annotations: {}, currentVersion }, others),
            currentVersion,
          });
    return withVerdict(marked, verdictFor(marked) ?? (isNewestOwn ? onOthers() : undefined));
  }

  async inMetadata<Found extends Marked | undefined>(
    ref: SecretRef,
    metadata: Found,
  ): Promise<Found> {
    return metadata && { ...metadata, annotations: await this.restore(ref, metadata) };
  }

  async clear(ref: SecretRef): Promise<void> {
    for (const { name } of this.#bySecret.get(nameOfSecret(ref)) ?? [])
      await this.store.purge(recordRef(this.store, "_marks", name));
  }
}

function verdictName({ annotations, currentVersion }: Marked, verdict: string): string {
  return `${currentVersion}.${recordName(markName(annotations))}.${verdict}`;
}

async function add(store: Store, record: SecretRef, { mount, path }: SecretRef): Promise<void> {
  if (store.kind === "local") return;
  await store.write(record, encodeRecord({ mount, path }), { cas: 0 }).catch(ignoring("conflict"));
}

export function keepMark(
  store: Store,
  ref: SecretRef,
  { version, at, fields, goneIn }: KeptMark,
): Promise<void> {
  const encoded = Buffer.from(fields.join("\n")).toString("base64url");
  const fits = encoded.length <= LONGEST_FIELDS && !fields.some((field) => field.includes("\n"));
  const name = [
    nameOfSecret(ref),
    version,
    Date.parse(at),
    `f${fits ? encoded : ""}`,
    ...(goneIn ? [goneIn] : []),
  ].join(".");
  return add(store, recordRef(store, "_marks", name), ref);
}

/** Keeps the verdict on the current version, if the annotations have one. */
export async function keepVerdict(store: Store, ref: SecretRef, marked: Marked): Promise<void> {
  const verdict = verdictOn(marked);
  if (verdict)
    await add(
      store,
      recordRef(store, "_verdicts", nameOfSecret(ref), verdictName(marked, verdict)),
      ref,
    );
}
